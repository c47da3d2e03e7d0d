use std::time::Instant;

pub async fn timed<T>(work: impl Future<Output = T>) -> (T, f64) {
    let started = Instant::now();
    (work.await, started.elapsed().as_secs_f64())
}

pub fn percentile(mut seconds: Vec<f64>, share: f64) -> f64 {
    seconds.sort_by(f64::total_cmp);
    copycast::validity::stats::quantile(&seconds, share)
}

pub async fn median<T>(runs: usize, mut work: impl AsyncFnMut() -> T) -> f64 {
    let mut seconds = Vec::new();
    for _ in 0..runs {
        seconds.push(timed(work()).await.1);
    }
    percentile(seconds, 0.5)
}

pub fn show(what: &str, figure: impl std::fmt::Display) {
    println!("{what:<68} {figure}");
}

pub fn show_time(what: &str, seconds: f64) {
    show(
        what,
        if seconds < 1.0 { format!("{:.1} ms", 1e3 * seconds) } else { format!("{seconds:.2} s") },
    );
}

/// The CPU seconds of a process and of its children, living or ended.
pub fn cpu_seconds(pid: u32, with_children: bool) -> f64 {
    let read =
        |file: String| std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let stat = read("stat".to_owned());
    let fields = stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(if with_children {
        4
    } else {
        2
    });
    let own = fields.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / 100.0;
    let children = read(format!("task/{pid}/children"));
    own + children
        .split_whitespace()
        .filter(|_| with_children)
        .map(|child| cpu_seconds(child.parse().unwrap(), true))
        .sum::<f64>()
}

/// The most that a process's memory grows while `work` runs, in MB.
pub async fn growth<T>(pid: u32, work: impl Future<Output = T>) -> (T, u64) {
    std::fs::write(format!("/proc/{pid}/clear_refs"), "5").unwrap();
    let before = megabytes(pid, "VmRSS:");
    (work.await, megabytes(pid, "VmHWM:").saturating_sub(before))
}

/// `VmRSS:` is the memory in use, and `VmHWM:` its peak since [`growth`] last began.
pub fn megabytes(pid: u32, field: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB")?.parse::<u64>().ok())
        .unwrap()
        / 1_000
}
