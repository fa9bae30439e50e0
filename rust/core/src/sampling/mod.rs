//! Drawing rows.

mod bags;
mod counter;
mod sequential;
mod snapshot;

pub use bags::{Bags, MAX_DRAWS, OutOfBag};
