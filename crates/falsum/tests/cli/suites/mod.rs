//! Suites, and an LLM's judgements beside people's.

mod claims;
mod figures;
mod files;
mod human;
mod sample;
mod study;

use falsum_stats::Rng;

use crate::support::Scratch;

/// Each collection's name and queries.
const COLLECTIONS: [(&str, usize); 2] = [("news", 60), ("law", 15)];

fn qrels(queries: usize) -> String {
    (0..queries).map(|query| format!("q{query} 0 right{query} 1\n")).collect()
}

/// Each query's right document is at a random rank, from 1 to `worst`.
fn run(queries: usize, worst: usize, seed: u64) -> String {
    let (mut rng, mut lines) = (Rng::new(seed), String::new());
    for query in 0..queries {
        let place = rng.below(worst);
        for rank in 0..10 {
            let document = if rank == place { format!("right{query}") } else { format!("other{rank}") };
            lines += &format!("q{query} Q0 {document} {} {} t\n", rank + 1, 10 - rank);
        }
    }
    lines
}

/// The folder `exp`, and the table `exp/suite.csv` that lists it. Each system has its worst rank and its seeds.
fn experiment(systems: &[(&str, usize, usize)]) -> Scratch {
    let (scratch, mut table) = (Scratch::new(), "collection,qrels,system,run,seed\n".to_owned());
    for (collection, queries) in COLLECTIONS {
        scratch.write(&format!("exp/qrels/{collection}.txt"), qrels(queries));
        for &(system, worst, seeds) in systems {
            for seed in (0..seeds).map(|seed| if seeds > 1 { seed.to_string() } else { String::new() }) {
                let file = format!("{system}/{seed}/{collection}.run").replace("//", "/");
                scratch
                    .write(&format!("exp/{file}"), run(queries, worst, falsum_stats::derive_seed(1, &file)));
                table += &format!("{collection},qrels/{collection}.txt,{system},{file},{seed}\n");
            }
        }
    }
    scratch.write("exp/suite.csv", table);
    scratch
}

/// Takes out of the suite's table the rows that hold `text`.
fn drop_rows(scratch: &Scratch, text: &str) {
    let table = scratch.read("exp/suite.csv");
    let kept: String = table.split_inclusive('\n').filter(|row| !row.contains(text)).collect();
    scratch.write("exp/suite.csv", kept);
}
