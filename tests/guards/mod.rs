//! Credentials, bad input and hostile clients.

mod auth;
mod bad_input;
mod credentials;
mod floods;
