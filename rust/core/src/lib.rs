//! The algorithms of spanlearn. Nothing here knows of Python.

mod bits;
pub mod control;
pub mod decision;
pub mod error;
pub mod evidence;
pub mod features;
pub mod labels;
pub mod lookup;
pub mod memory;
pub mod online;
pub mod overlap;
mod random;
pub mod sampling;
mod shares;
pub mod state;
pub mod timeline;
pub mod trees;
pub mod weights;
