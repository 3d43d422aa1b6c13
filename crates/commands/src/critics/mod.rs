//! How far can I trust this critic, and which critic should take which item?

pub mod answers;
pub mod calibrate;
pub mod estimate;
pub mod judge;
pub mod route;
pub mod sample;
pub mod score;
pub mod tune;
