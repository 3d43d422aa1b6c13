//! Each system's row of a suite's table.

use falsum_retrieval::{Grid, Scope};
use falsum_stats::strata::{Replicates, replicate_means};
use falsum_stats::{mean, standard_deviation};
use serde::Serialize;

use super::SuiteReader;
use crate::inputs::runs::{ByMeasure, Measure};

/// One system, over all its seeds.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SuiteSystem {
    /// Its name.
    pub name: String,
    /// Its macro average, in which every collection counts equally.
    #[serde(flatten)]
    pub figures: SuiteFigures,
    /// Its figures on each collection, in the suite's order.
    pub collections: Vec<SuiteFigures>,
}

/// A system's figures on one collection, or their macro average.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SuiteFigures {
    /// The collection, unless this is the macro average.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collection: Option<String>,
    /// How many seeds they rest on. It is 0 where a run is missing.
    pub seeds: usize,
    /// The mean over the seeds. `None` where a run is missing.
    pub means: ByMeasure<Option<f64>>,
    /// The standard deviation of the seeds' figures. It needs two.
    pub sd: ByMeasure<Option<f64>>,
    /// From `eval`: where the mean over all such queries and seeds lies, with confidence 1 − α.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ci: Option<ByMeasure<Option<[f64; 2]>>>,
}

type Interval<'a> = &'a dyn Fn(&Measure, &[Replicates]) -> Option<[f64; 2]>;

impl SuiteReader {
    /// Every system's figures, from a grid for each measure.
    pub fn systems(&self, grids: &ByMeasure<Grid>, interval: Option<Interval>) -> Vec<SuiteSystem> {
        let figures = |system: usize, scope: Scope| {
            let seeds = grids.map(|_, grid| replicate_means(&grid.strata(system, scope).unwrap_or_default()));
            SuiteFigures {
                collection: self.collection_name(scope),
                seeds: seeds.iter().next().map_or(0, |(_, means)| means.len()),
                means: seeds.map(|_, means| mean(means)),
                sd: seeds.map(|_, means| standard_deviation(means)),
                ci: interval.map(|interval| {
                    grids.map(|measure, grid| interval(measure, &grid.strata(system, scope)?))
                }),
            }
        };
        let collections = 0..self.suite.collections.len();
        let system = |(system, name): (usize, &String)| SuiteSystem {
            name: name.clone(),
            figures: figures(system, Scope::Macro),
            collections: collections.clone().map(|place| figures(system, Scope::Collection(place))).collect(),
        };
        self.suite.systems.iter().map(|system| &system.name).enumerate().map(system).collect()
    }

    pub fn collection_name(&self, scope: Scope) -> Option<String> {
        let Scope::Collection(place) = scope else { return None };
        Some(self.suite.collections[place].name.clone())
    }
}
