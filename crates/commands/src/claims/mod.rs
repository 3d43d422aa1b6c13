//! Did I say so before I saw the data, and does the claim still stand?

pub mod audit;
pub mod claim;
pub mod evidence;
pub mod ledger;
pub mod lock;
