//! Starting, upgrading, restoring and crashing.

mod alerts;
mod commands;
mod compatibility;
mod crashes;
mod doctor;
mod jobs;
mod postgres;
mod production;
mod redis;
mod restore;
mod upgrades;
