//! Forests whose trees each leave out a purged stretch of time.
