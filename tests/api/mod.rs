//! What a merchant's programmer meets on every route.

mod document;
mod other_origins;
mod resources;
mod test_server;
