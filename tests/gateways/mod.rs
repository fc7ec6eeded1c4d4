//! Each gateway's client, each PG's rules, and the routes among them.

mod contract;
mod contract_billing;
mod pgs;
mod portone_v1;
mod route_health;
mod routing;
mod sandbox;
mod tax_contracts;
