//! Clients of the services that tell people what happened.

pub(crate) mod slack;

pub(crate) mod solapi;
