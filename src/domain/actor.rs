//! Who made a write.

/// An API key's name, or one of the names that no key may take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Actor {
    /// A webhook or a job.
    System,
    /// The holder of an order's client token.
    Buyer,
    /// An import or a cut-over.
    CommandLine,
    Key(String),
    /// With [`OPERATOR_PREFIX`] before the name.
    Operator(String),
}

pub(crate) const OPERATOR_PREFIX: &str = "operator:";

super::text_enum::text_enum! {
    /// What an operator may do in the console.
    pub(crate) enum Role {
        Viewer = "viewer" => ["조회", "viewer"],
        Support = "support" => ["고객 지원", "support"],
        Finance = "finance" => ["재무", "finance"],
        Admin = "admin" => ["관리자", "admin"],
    }
}

impl Role {
    pub(crate) const fn moves_money(self) -> bool {
        !matches!(self, Self::Viewer)
    }
}

impl Actor {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::System => "system",
            Self::Buyer => "buyer",
            Self::CommandLine => "command_line",
            Self::Key(name) | Self::Operator(name) => name,
        }
    }
}
