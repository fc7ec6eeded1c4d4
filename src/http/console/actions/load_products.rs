//! Makes and changes products from an uploaded sheet: all of its rows, or none.

use serde_json::json;

use super::{Action, Outcome, Request, Screen, upload};
use crate::domain::language::{Lang, say};
use crate::domain::messages::Failure;
use crate::domain::money::Money;
use crate::domain::product::Product;
use crate::flows::{Error, catalog, operators, uploads};
use crate::http::console::product_sheet::{self, Catalogue};
use crate::http::pages::Word;
use crate::sheets::table::Table;

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    let file = uploads::open(request.app, &request.actor, request.id).await?;
    let effects = plan(request, &file).await.map(|(_, effects)| effects);
    Ok(Screen::of([upload::encoding_field(request.lang)])
        .will(effects)
        .with([request.fact(Word::File, &file.name)]))
}

/// The products that are new or change, and what to say of that.
async fn plan(
    request: &Request<'_>,
    file: &uploads::Upload,
) -> Result<(Vec<Product>, Vec<String>), Error> {
    let (lang, table) = (
        request.lang,
        Table {
            path: file.path.clone(),
            encoding: upload::encoding(request),
            delimiter: None,
        },
    );
    let (headings, rows) = upload::read(move || product_sheet::read(&table)).await?;
    let catalogue = Catalogue::read(request.app).await?;
    let mut products = catalogue
        .products_in(&headings, &rows)
        .map_err(upload::bad_file)?;
    products.retain(|product| !catalogue.products.contains(product));

    let (mut effects, same) = (
        Vec::from_iter(upload::unread_warning(lang, &headings.others)),
        rows.len() - products.len(),
    );
    effects.extend(
        products
            .iter()
            .map(|product| effect(lang, &catalogue, product)),
    );
    if same > 0 {
        effects.push(say!(
            lang,
            "{same}개 상품은 바뀌지 않습니다.",
            "Products that stay as they are: {same}."
        ));
    }
    Ok((products, effects))
}

fn effect(lang: Lang, catalogue: &Catalogue<'_>, product: &Product) -> String {
    let cells = |product: &Product| {
        let in_money = |(word, text): (Word, String)| match (word, text.parse()) {
            (Word::Price | Word::SalePrice, Ok(minor)) => {
                (word, lang.money(Money::new(minor, product.currency)))
            }
            _ => (word, text),
        };
        catalogue
            .cells(product)
            .into_iter()
            .filter(|&(word, _)| word != Word::DownloadedVersion)
            .map(in_money)
            .collect::<Vec<_>>()
    };
    let Some(known) = catalogue
        .products
        .iter()
        .find(|known| known.id == product.id)
    else {
        let is_told = |(word, text): &(Word, String)| match word {
            Word::Name | Word::NewId | Word::Currency => false,
            Word::OnSale => !product.on_sale,
            Word::TaxFree => product.tax_free,
            _ => !text.is_empty(),
        };
        let told = cells(product)
            .into_iter()
            .filter(is_told)
            .map(|(word, text)| format!("{} {text}", lang.label(word)));
        let (name, told) = (&product.name, told.collect::<Vec<_>>().join(" · "));
        let has_namesake = catalogue.products.iter().any(|other| other.name == *name);
        let warning = if has_namesake {
            lang.t(
                " (주의: 이름이 같은 상품이 이미 있습니다)",
                " (warning: another has this name)",
            )
        } else {
            ""
        };
        return say!(
            lang,
            "새 상품 {name}: {told}{warning}",
            "New, {name}: {told}{warning}"
        );
    };
    let or_none = |text: String| {
        if text.is_empty() {
            lang.t("없음", "none").to_owned()
        } else {
            text
        }
    };
    let changed = cells(known)
        .into_iter()
        .zip(cells(product))
        .filter(|(before, after)| before != after);
    let changes = changed.map(|((word, before), (_, after))| {
        format!(
            "{} {} → {}",
            lang.label(word),
            or_none(before),
            or_none(after)
        )
    });
    format!(
        "{}: {}",
        known.name,
        changes.collect::<Vec<_>>().join(" · ")
    )
}

pub(super) async fn run(request: &Request<'_>, shown: &Screen) -> Result<Outcome, Error> {
    let Request { app, actor, id, .. } = request;
    let (products, effects) = plan(request, &uploads::open(app, actor, id).await?).await?;
    if !matches!(&shown.effects, Some(Ok(shown)) if *shown == effects) {
        return Err(Error::Conflict(Failure::EditedMeanwhile));
    }
    catalog::put_products(app, actor, &products).await?;
    upload::discard(request).await;
    for product in &products {
        let saved = json!({ "name": product.name, "price": product.price }).to_string();
        if let Err(error) = operators::record(
            app,
            actor,
            Action::SaveProduct.as_str(),
            &product.id,
            &saved,
        )
        .await
        {
            tracing::warn!(%error, "cannot log a product that was saved");
        }
    }
    Ok(Outcome::Products(products.len()))
}
