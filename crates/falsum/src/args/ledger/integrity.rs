//! The verbs about the chain itself.

use std::path::Path;

use falsum_commands::ledger::{self, AnchorRequest, PeerRequest, RepairRequest, VerifyRequest};

use crate::args::prelude::*;

/// Recompute every seal and link, and hold the ledger against records kept elsewhere
#[derive(FromNamed, clap::Args, Default)]
#[command(after_help = "Any fault exits 3.\n\nExample:\n  falsum ledger verify --anchor anchor.json")]
pub struct Verify {
    /// A file of anchors that were taken of this ledger
    #[arg(long, value_name = "FILE", value_delimiter = ',')]
    anchor: Vec<FileInput>,
    /// A certificate that was issued from it
    #[arg(long, value_name = "FILE", value_delimiter = ',')]
    certificate: Vec<FileInput>,
    /// A ledger that it has borne witness to
    #[arg(long, value_name = "[NAME=]LEDGER", value_delimiter = ',')]
    peer: Vec<Pair>,
}

impl Verify {
    pub fn prepare(self, ledger: PathBuf, _: &Context) -> Result<Work> {
        let peers = self.peer.iter().map(|peer| match peer.split() {
            (name, Some(path)) if !Path::new(&peer.0).exists() => (Some(name.into()), path.into()),
            _ => (None, peer.0.clone().into()),
        });
        let mut request = VerifyRequest::default();
        (request.ledger, request.peers) = (ledger, peers.collect());
        (request.anchors, request.certificates) = (self.anchor, self.certificate);
        Work::of(move || ledger::verify(&request))
    }
}

/// Record the ledger's state, to be kept elsewhere, or check such a record
#[derive(FromNamed, clap::Args)]
#[command(
    after_help = "Example:\n  falsum ledger anchor -o anchor.json\n  falsum ledger anchor --check anchor.json"
)]
pub struct Anchor {
    /// Save the anchor
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Check the ledger against the anchors in this file, as `verify --anchor` does
    #[arg(long, value_name = "FILE", conflicts_with = "output")]
    check: Option<FileInput>,
}

impl Anchor {
    pub fn prepare(self, ledger: PathBuf, context: &Context) -> Result<Work> {
        if let Some(file) = self.check {
            return Verify { anchor: vec![file], ..Verify::default() }.prepare(ledger, context);
        }
        let mut request = AnchorRequest::default();
        (request.ledger, request.output) = (ledger, self.output);
        Work::of(move || ledger::anchor(&request))
    }
}

/// Seal another ledger's state into this one, so that cutting or rewriting the other shows
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:
  falsum ledger peer ../search-team/mm_ledger.jsonl --name search
  falsum ledger verify --peer search=../search-team/mm_ledger.jsonl")]
pub struct Peer {
    /// The other ledger
    #[arg(value_name = "LEDGER")]
    file: PathBuf,
    /// What to call it [default: its path]
    #[arg(long)]
    name: Option<String>,
}

impl Peer {
    pub fn prepare(self, ledger: PathBuf, _: &Context) -> Result<Work> {
        let mut request = PeerRequest::new(self.file);
        (request.ledger, request.name) = (ledger, self.name);
        Work::of(move || ledger::peer(&request))
    }
}

/// Move a torn last line to LEDGER.torn; no whole entry is ever touched
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum ledger repair")]
pub struct Repair {}

impl Repair {
    pub fn prepare(self, ledger: PathBuf, _: &Context) -> Result<Work> {
        let mut request = RepairRequest::default();
        request.ledger = ledger;
        Work::of(move || ledger::repair(&request))
    }
}
