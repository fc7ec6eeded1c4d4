//! `hanbeon operator`.

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use sea_orm::{EntityTrait, QueryOrder};

use super::{CliError, Configured, say};
use crate::domain::actor::{Actor, Role};
use crate::domain::ids::new_id;
use crate::domain::secret::Secret;
use crate::flows::operators::accounts::{self, Update};
use crate::flows::{App, Error};
use crate::store::entities::operator;

#[derive(clap::Subcommand)]
pub(super) enum Change {
    /// Add an operator, and print their password
    Add {
        #[command(flatten)]
        who: Who,
        #[arg(long, value_parser = roles())]
        role: Role,
        #[command(flatten)]
        password: Password,
    },
    /// Give an operator a new password, and clear their second factor. It also lets a disabled one back in
    Reset {
        #[command(flatten)]
        who: Who,
        #[command(flatten)]
        password: Password,
    },
    /// Give an operator another role
    Set {
        #[command(flatten)]
        who: Who,
        #[arg(long, value_parser = roles())]
        role: Role,
    },
    /// Log an operator out, and keep them out
    Disable(Who),
    /// List the operators
    List(Configured),
}

#[derive(clap::Args)]
pub(super) struct Who {
    name: String,
    #[command(flatten)]
    configured: Configured,
}

#[derive(clap::Args)]
pub(super) struct Password {
    /// Read the password from standard input, instead of making one
    #[arg(long)]
    password_stdin: bool,
}

fn roles() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(Role::ALL.iter().map(|role| role.as_str()))
        .try_map(|role| role.parse::<Role>())
}

impl Password {
    /// The password, and what to say of it.
    fn choose(&self) -> Result<(Secret, String), CliError> {
        if self.password_stdin {
            let line = std::io::stdin()
                .lines()
                .next()
                .transpose()?
                .unwrap_or_default();
            return Ok((Secret::new(line), String::new()));
        }
        let made = new_id("pw");
        Ok((Secret::new(&made), format!(", with the password {made}")))
    }
}

pub(super) async fn run(change: Change) -> Result<ExitCode, CliError> {
    let (who, update, done) = match change {
        Change::List(configured) => return list(&configured).await,
        Change::Add {
            who,
            role,
            password,
        } => {
            // The first operator may well come before the first start.
            let (app, (password, told)) = (
                App::start(who.configured.load()?).await?,
                password.choose()?,
            );
            accounts::add(&app, &Actor::CommandLine, &who.name, role, password).await?;
            say(format!(
                "operator: {} can log in at {}{told}",
                who.name,
                app.config.public("/console")
            ));
            return Ok(ExitCode::SUCCESS);
        }
        Change::Reset { who, password } => {
            let (password, told) = password.choose()?;
            (
                who,
                Update::Reset(password),
                format!("can log in anew{told}"),
            )
        }
        Change::Set { who, role } => (who, Update::Role(role), format!("is {role}")),
        Change::Disable(who) => (who, Update::Disable, "is disabled".to_owned()),
    };
    let app = App::attach(who.configured.load()?).await?;
    accounts::update(&app, &Actor::CommandLine, &who.name, update).await?;
    say(format!("operator: {} {done}", who.name));
    Ok(ExitCode::SUCCESS)
}

async fn list(configured: &Configured) -> Result<ExitCode, CliError> {
    let app = App::attach(configured.load()?).await?;
    let all = operator::Entity::find()
        .order_by_asc(operator::Column::Name)
        .all(app.store.reader());
    for operator in all.await.map_err(Error::from)? {
        say(format!(
            "{} {}{}",
            operator.name,
            operator.role,
            if operator.disabled { " (disabled)" } else { "" }
        ));
    }
    Ok(ExitCode::SUCCESS)
}
