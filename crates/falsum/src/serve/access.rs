//! Who may ask: whoever has the token, or without one, programs on this machine.

use std::net::IpAddr;
use std::path::Path;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use falsum_data::hash::sha256;

use super::api::Refusal;
use crate::{Error, Result};

const VARIABLE: &str = "FALSUM_TOKEN";
const SHORTEST_TOKEN: usize = 16;

pub(super) enum Access {
    ThisMachine,
    /// Only the token's hash is kept, so nothing can print it, and a comparison's time tells nothing of it.
    Bearer(String),
}

impl Access {
    pub fn new(address: IpAddr, token_file: Option<&Path>) -> Result<Self> {
        let token = match token_file {
            Some(path) => Some(falsum_data::input::read_text(path)?),
            None => std::env::var_os(VARIABLE).map(|token| token.to_string_lossy().into_owned()),
        };
        let make = "such as `openssl rand -hex 32` prints";
        let is_usable =
            |token: &str| token.len() >= SHORTEST_TOKEN && token.bytes().all(|byte| byte.is_ascii_graphic());
        match token.as_deref().map(str::trim) {
            Some(token) if is_usable(token) => Ok(Self::Bearer(sha256(token.as_bytes()))),
            Some(_) => Err(Error::usage(
                format!("the token isn't one word of {SHORTEST_TOKEN} or more ASCII characters"),
                format!("Give a random one, {make}."),
            )),
            None if address.is_loopback() => Ok(Self::ThisMachine),
            None => Err(Error::usage(
                format!("other machines can reach {address}, so the server needs a token"),
                format!("Put one in {VARIABLE} or in a `--token-file`, {make}."),
            )),
        }
    }

    /// A web page can reach loopback by pointing its own name there, but `Host` then has that name. A browser
    /// also marks a page's posts with `Origin`.
    pub fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let text = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("");
        match self {
            Self::Bearer(hash) => {
                let (scheme, token) = text(header::AUTHORIZATION).split_once(' ').unwrap_or_default();
                if scheme.eq_ignore_ascii_case("bearer") && sha256(token.trim().as_bytes()) == *hash {
                    return Ok(());
                }
                let remedy = "Send the header `Authorization: Bearer TOKEN`.";
                Err(Refusal::new(StatusCode::UNAUTHORIZED, "the token is missing or wrong", remedy))
            }
            Self::ThisMachine if is_loopback(text(header::HOST)) && !headers.contains_key(header::ORIGIN) => {
                Ok(())
            }
            Self::ThisMachine => Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "without a token, the server answers no web page, and only to localhost",
                format!("Ask from a program at localhost, or start the server with a token in {VARIABLE}."),
            )),
        }
    }
}

fn is_loopback(host: &str) -> bool {
    host.parse().is_ok_and(|authority: Authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    })
}
