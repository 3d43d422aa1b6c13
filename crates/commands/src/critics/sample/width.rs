//! How many labels an interval of some width needs.

use falsum_calibration::estimate::Estimation;
use falsum_calibration::labelling::labels_for_width;
use falsum_evidence::Result;
use falsum_stats::{mean, sum};

use super::{Earlier, Forecast, Request};
use crate::inputs::labels::versions::{Aligned, Version};

/// The interval is that of one version's rate, or of the change from the first version to the second.
pub(super) fn forecast(
    width: f64,
    request: &Request,
    earlier: Option<&Earlier>,
    aligned: &mut Aligned,
) -> Result<Forecast> {
    let alpha = request.settings.alpha;
    if let Some(earlier) = earlier {
        request.versions.label_from(&earlier.sheet, &earlier.placement, aligned)?;
    }
    let found = match &aligned.versions[..] {
        [old, new, ..] => Estimation::of_change(old.arm(), new.arm(), None),
        all => Estimation::of_rate(all[0].arm(), None),
    };
    if let Some((found, [low, high])) =
        found.as_ref().and_then(|own| Some((own, own.combined.interval(alpha)?)))
    {
        let labels = found.labels_to_scale(width / (high - low));
        return Ok(Forecast { width, labels, width_now: Some(high - low) });
    }
    let variance = |version: &Version| {
        let rate = mean(&version.scores().iter().flatten().copied().collect::<Vec<_>>()).unwrap_or(0.5);
        rate * (1.0 - rate)
    };
    let labels = labels_for_width(width, sum(aligned.versions.iter().take(2).map(variance)), alpha);
    let rows = aligned.versions[0].labels.len();
    Ok(Forecast { width, labels: labels.filter(|&labels| labels <= rows), width_now: None })
}
