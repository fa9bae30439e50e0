//! Drawing rows.
//!
//! A stored model holds seeds in place of its bags, so a seed must give the same rows for ever.
//! That stream of draws is fixed by `Random`, by the order in which random numbers are used, by
//! the rounding of the running totals, and by three constants: `chances::BATCH`,
//! `sequential::ITEMS_PER_REJECTION` and `shares::ONE`. `tests/test_sampling_stream.py` pins it.

mod bags;
mod chances;
mod counter;
mod out_of_bag;
mod segments;
mod sequential;
mod snapshot;

pub use bags::{Bags, MAX_DRAWS};
pub use out_of_bag::OutOfBag;
