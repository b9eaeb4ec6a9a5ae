//! Words the results. The first contestant is lastword.

use serde_json::Value;

use crate::race::Standing;

pub fn table(workload: &str, standings: &mut [Standing]) -> String {
    let ours = standings.first_mut().map_or(f64::NAN, |it| it.rates.median());
    let mut lines = vec![format!(
        "{workload:<28}{:>11}{:>24}{:>11}{:>11}{:>14}{:>12}",
        "a second", "slowest to fastest", "median µs", "99th µs", "processor µs", "lastword ×"
    )];
    for Standing { name, rates, latencies, costs } in standings.iter_mut() {
        let spread = format!("{:.0} to {:.0}", rates.quantile(0.0), rates.quantile(1.0));
        let [median, tail] = [0.5, 0.99].map(|share| shown(latencies.quantile(share), 0));
        let cost = shown(costs.median(), 1);
        let rate = rates.median();
        let ratio = ours / rate;
        lines.push(format!(
            "  {name:<26}{rate:>11.0}{spread:>24}{median:>11}{tail:>11}{cost:>14}{ratio:>12.2}"
        ));
    }
    let mut rate_of = |name| Some(standings.iter_mut().find(|it| it.name == name)?.rates.median());
    if let Some((serve, per_row)) = rate_of("lastword-serve").zip(rate_of("sqlite-per-row")) {
        lines.push(format!("  lastword-serve is {:.2} × sqlite-per-row", serve / per_row));
    }
    lines.join("\n") + "\n"
}

fn shown(figure: f64, decimals: usize) -> String {
    if figure.is_nan() { String::new() } else { format!("{figure:.decimals$}") }
}

pub fn rates(standings: &mut [Standing]) -> Value {
    standings.iter_mut().map(|it| (it.name, it.rates.median().round() as u64)).collect()
}
