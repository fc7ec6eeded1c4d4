//! The ways that lessons are sold, alone and together. Every figure was worked out by hand.

mod bundles;
mod catalogue;
mod seats;
