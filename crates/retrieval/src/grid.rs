use falsum_stats::strata::Replicates;

/// What part of a suite a figure is of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Every collection, each counting equally.
    Macro,
    /// The collection at this place.
    Collection(usize),
}

/// One measure's scores over a suite.
#[derive(Debug, Clone, Default)]
pub struct Grid {
    /// By collection, system, seed and query. A seed that lacks its run there is left out.
    scores: Vec<Vec<Vec<Vec<f64>>>>,
    /// How many seeds each system has in all.
    seeds: Vec<usize>,
}

impl Grid {
    /// A grid without collections, for systems with so many seeds each.
    pub fn new(seeds: Vec<usize>) -> Self {
        Self { scores: Vec::new(), seeds }
    }

    /// Adds a collection: for each system, a list of scores for each seed that has a run, in the same order on
    /// every collection. All the lists are for the same queries, of which there is at least one.
    pub fn push(&mut self, scores: Vec<Vec<Vec<f64>>>) {
        self.scores.push(scores);
    }

    /// How many collections there are.
    pub fn collections(&self) -> usize {
        self.scores.len()
    }

    /// The macro average, and then each collection.
    pub fn scopes(&self) -> impl Iterator<Item = Scope> + use<> {
        [Scope::Macro].into_iter().chain((0..self.collections()).map(Scope::Collection))
    }

    /// A system's scores on each collection of the scope. A collection needs one run, and the macro average
    /// every one: to average over a gap would reward a system for failing where it is weak.
    pub fn strata(&self, system: usize, scope: Scope) -> Option<Vec<Replicates<'_>>> {
        let (collections, needed) = match scope {
            Scope::Macro => (&self.scores[..], self.seeds[system]),
            Scope::Collection(place) => (&self.scores[place..=place], 1),
        };
        let seeds = collections.iter().map(|systems| &systems[system][..]);
        seeds.map(|seeds| (seeds.len() >= needed).then_some(seeds)).collect()
    }
}
