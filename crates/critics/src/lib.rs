//! Critics that give P(stop): the probability that a candidate should not go out. Internal to Falsum:
//! use the `falsum` crate.
//!
//! Each is a [`Critic`]. [`Keywords`] and [`Novel`] need nothing. [`Distance`], [`Inference`] and
//! [`Ungrounded`] run a local model, and a [`Reviewer`] puts one of the [`questions`] to an [`llm`] server.
//! An item that a critic can't judge is [`Unscored`], never given a guess.
//!
//! ```
//! use falsum_critics::{Account, Critic, Item, Novel};
//!
//! let candidate = "Sure! The library opens at nine. Its rooftop café serves 40 kinds of tea.";
//! let item = Item::new("The library opens at nine.", candidate);
//! let judgement = Novel.judge(&[item], &mut Account::default())?.remove(0).unwrap();
//! assert_eq!(&candidate[judgement.worst().unwrap().span.clone()], "Its rooftop café serves 40 kinds of tea.");
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod account;
mod critic;
mod distance;
mod grounding;
mod inference;
mod keywords;
pub mod llm;
mod on_demand;
pub mod questions;
mod reviewer;

pub use account::{Account, Cost};
pub use critic::{Critic, Explains, Item, Judged, Judgement, Reads, Remark, Unscored};
pub use distance::Distance;
pub use grounding::{Novel, Ungrounded};
pub use inference::{Inference, NliPass};
pub use keywords::Keywords;
pub use on_demand::ModelChoice;
pub use reviewer::Reviewer;
