//! Names the variants of each union, so that a client's type narrows on its tag.

use serde_json::{Value, json};

use super::{Document, Object, SCHEMAS, items, put, reference};
use crate::domain::access::GrantKind;

/// In the order in which their Rust enums declare them.
const PAYMENT_METHODS: [&str; 4] = [
    "PortOnePaymentMethod",
    "PortOneV1PaymentMethod",
    "TossPaymentMethod",
    "SavedPaymentMethod",
];
const INSTALLMENTS: [&str; 2] = ["FixedInstallments", "UpToInstallments"];

const fn schema_of(kind: GrantKind) -> &'static str {
    match kind {
        GrantKind::Ticket => "Ticket",
        GrantKind::Enrollment => "Enrollment",
        GrantKind::Booking => "Booking",
        GrantKind::Extension => "Extension",
        GrantKind::Custom => "CustomAccess",
    }
}

impl Document {
    /// Makes `name` one of `variants`, each a value of `tag` and the schema that has it.
    pub(super) fn tagged_union(
        &mut self,
        name: &str,
        description: &str,
        tag: &str,
        variants: &[(String, String)],
    ) {
        for (value, variant) in variants {
            self.schemas
                .get_mut(variant)
                .into_iter()
                .for_each(|variant| {
                    put(
                        variant,
                        "/properties",
                        tag,
                        json!({ "type": "string", "const": value }),
                    )
                });
        }
        let mapping: Object = variants
            .iter()
            .map(|(value, variant)| (value.clone(), json!(format!("{SCHEMAS}{variant}"))))
            .collect();
        let union = json!({
            "description": description,
            "oneOf": variants.iter().map(|(_, variant)| reference(variant)).collect::<Vec<_>>(),
            "discriminator": { "propertyName": tag, "mapping": mapping },
        });
        self.schemas.insert(name.to_owned(), union);
    }

    /// Moves the variants of `union` into schemas of their own, and gives them.
    fn take_out(&mut self, union: &str, names: &[&str]) -> Vec<(String, Value)> {
        let variants = self
            .schemas
            .get(union)
            .into_iter()
            .flat_map(|union| items(union, "oneOf"))
            .cloned();
        let named: Vec<_> = names
            .iter()
            .map(|&name| name.to_owned())
            .zip(variants)
            .collect();
        self.schemas.extend(named.clone());
        self.schemas.get_mut(union).into_iter().for_each(|union| {
            put(
                union,
                "",
                "oneOf",
                names.iter().map(|name| reference(name)).collect(),
            )
        });
        named
    }

    pub(super) fn name_variants(&mut self) {
        self.take_out("Installments", &INSTALLMENTS);
        let tagged = |(name, variant): (String, Value)| {
            Some((
                variant
                    .pointer("/properties/type/enum/0")?
                    .as_str()?
                    .to_owned(),
                name,
            ))
        };
        let methods: Vec<_> = self
            .take_out("PaymentMethod", &PAYMENT_METHODS)
            .into_iter()
            .filter_map(tagged)
            .collect();
        self.tagged_union(
            "PaymentMethod",
            "A billing key, or a card that is saved. Its `type` says which.",
            "type",
            &methods,
        );
        let kinds: Vec<_> = GrantKind::ALL
            .iter()
            .map(|&kind| (kind.to_string(), schema_of(kind).to_owned()))
            .collect();
        self.tagged_union(
            "Entitlement",
            "Any one grant. Its `kind` says which.",
            "kind",
            &kinds,
        );
    }
}
