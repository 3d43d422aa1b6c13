//! Whether the verdicts support a ranking of the systems.

use std::collections::{BTreeMap, BTreeSet};

use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Level};
use falsum_stats::binomial::at_least;
use falsum_stats::{Bootstrap, Clusters, MeanEstimate};

use super::{Chance, Check, Share, Winner};

const FEWEST_SYSTEMS: usize = 3;
/// A longer cycle is shown with its middle left out.
const LONGEST_CYCLE_SHOWN: usize = 12;
const FEWEST_ITEMS: usize = 5;
const RESAMPLES: usize = 1000;
const NOISE: f64 = 0.80;
const STABLE: f64 = 0.95;
/// A lead below this share of the scores' size is rounding error: 0.1 + 0.2 ties with 0.3.
const ROUNDING: f64 = 1e-12;

/// ⑲ Whether the majority verdicts between systems run in a circle. Each match names its two systems.
pub fn transitivity<'a>(matches: impl IntoIterator<Item = (&'a str, &'a str, Option<Winner>)>) -> Check {
    const CODE: Code = Code::JudgeTransitivity;
    let mut leads = BTreeMap::<[&str; 2], i64>::new();
    let mut wins = BTreeMap::<[&str; 2], usize>::new();
    for (first, second, winner) in matches.into_iter().filter(|(first, second, _)| first != second) {
        let lead = match winner {
            Some(Winner::First) => 1,
            Some(Winner::Second) => -1,
            Some(Winner::Tie) => 0,
            None => continue,
        };
        *wins.entry([first, second]).or_default() += usize::from(lead > 0);
        *wins.entry([second, first]).or_default() += usize::from(lead < 0);
        *leads.entry([first, second]).or_default() += lead;
        *leads.entry([second, first]).or_default() -= lead;
    }
    let mut beats = BTreeMap::<&str, Vec<&str>>::new();
    for (&[system, other], &lead) in &leads {
        beats.entry(system).or_default().extend((lead > 0).then_some(other));
    }
    let (systems, pairs) = (beats.len(), leads.len() / 2);
    let cycle = find_cycle(&beats);
    // A circle is as likely by chance as its weakest link is.
    let by_chance = |link: &[&str]| {
        let [won, lost] = [[link[0], link[1]], [link[1], link[0]]].map(|pair| wins[&pair]);
        at_least(won, won + lost, 0.5)
    };
    let chance = cycle.iter().flat_map(|cycle| cycle.windows(2)).map(by_chance).reduce(f64::max);
    let (level, message) = match cycle {
        _ if systems == 0 => return Check::without_input(CODE, "no parsed match between two systems"),
        _ if systems < FEWEST_SYSTEMS => {
            (Level::Warn, "Two systems can't form a circle, so this shows nothing.".into())
        }
        Some(cycle) => {
            (Level::Fail, format!("Preferences run in a circle, so no ranking fits them: {}.", shown(&cycle)))
        }
        None => {
            let tied = leads.values().filter(|&&lead| lead == 0).count() / 2;
            (
                Level::Ok,
                format!("One ranking of the {systems} systems fits all {pairs} pairs, {tied} of them tied."),
            )
        }
    };
    Check::new(level, CODE, message, None, pairs).by_chance(Chance::Known(chance.unwrap_or(1.0)))
}

/// A depth-first search, without recursion because a chain may be as long as the input.
fn find_cycle<'a>(beats: &BTreeMap<&'a str, Vec<&'a str>>) -> Option<Vec<&'a str>> {
    let (mut entered, mut left) = (BTreeSet::new(), BTreeSet::new());
    let mut path = Vec::new();
    let mut starts = beats.keys();
    loop {
        let next = match path.last_mut() {
            Some((_, beaten)) => Iterator::next(beaten),
            None => Some(starts.next()?),
        };
        match next {
            None => left.extend(path.pop().map(|(system, _)| system)),
            Some(&system) if entered.insert(system) => path.push((system, beats[system].iter())),
            Some(system) if left.contains(system) => {}
            Some(&system) => {
                let circle = path.iter().map(|step| step.0).skip_while(|&earlier| earlier != system);
                return Some(circle.chain([system]).collect());
            }
        }
    }
}

fn shown(cycle: &[&str]) -> String {
    let mut names: Vec<_> = cycle.iter().map(|name| quoted(name)).collect();
    if names.len() > LONGEST_CYCLE_SHOWN {
        names.splice(LONGEST_CYCLE_SHOWN - 2..names.len() - 1, ["…".to_owned()]);
    }
    names.join(" beats ")
}

/// ⑳ The share of paired bootstrap resamples in which the system with the higher total keeps its lead.
pub fn ranking_stability(first: &[Option<f64>], second: &[Option<f64>], seed: u64) -> Check {
    const CODE: Code = Code::RankingStability;
    if first.len() != second.len() {
        return Check::unpaired(CODE, "scores", [first.len(), second.len()]);
    }
    let pairs: Vec<_> = first.iter().zip(second).filter_map(|(a, b)| a.zip(*b)).collect();
    let items = pairs.len();
    if items < FEWEST_ITEMS {
        let message =
            format!("Resampling needs {FEWEST_ITEMS} items that both systems have a score on, not {items}.");
        return Check::new(Level::Warn, CODE, message, None, items);
    }
    let rounding = ROUNDING * pairs.iter().map(|(a, b)| a.abs().max(b.abs())).fold(0.0, f64::max);
    let leads: Vec<_> = pairs.iter().map(|(a, b)| a - b).collect();
    let lead = leads.iter().sum::<f64>() / items as f64;
    if lead.abs() <= rounding {
        return Check::new(
            Level::Fail,
            CODE,
            "The two systems have equal totals: neither leads.",
            None,
            items,
        )
        .by_chance(Chance::Known(1.0));
    }
    let is_kept = |mean: f64| mean * lead.signum() > rounding;
    let bootstrap = Bootstrap::new(seed, 1.0 - STABLE).with_resamples(RESAMPLES);
    let kept = Share::of(bootstrap.means(&leads).into_iter().map(is_kept)).expect("there are resamples");
    // Either system might have led, so equal ones keep a lead in 95% of resamples a tenth of the time.
    let test = MeanEstimate::new(&leads, &Clusters::singletons(items));
    let is_shown = test.is_some_and(|test| test.p_value() <= 1.0 - STABLE);
    let (level, meaning) = match kept.value() {
        ..NOISE => (Level::Fail, " The ranking is noise."),
        STABLE.. if is_shown => (Level::Ok, ""),
        _ => (Level::Warn, " Judge more items before naming a winner."),
    };
    let leader = if lead > 0.0 { "first" } else { "second" };
    let message =
        format!("The {leader} system keeps its lead in {kept} resamples of the {items} items.{meaning}");
    // A lead too small to show in one slice is no evidence against the judge.
    Check::of_share(level, CODE, message, kept).by_chance(Chance::Known(1.0))
}
