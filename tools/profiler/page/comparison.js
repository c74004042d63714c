// Draws a comparison of profiles.

const MOST_CHANGES = 40;

function header() {
    const figures = Object.fromEntries(report.runs.slice(0, 6).map((run, at) => [`${at + 1}. ${run.file}, ${run.ranks.toLocaleString("en")} ranks`, time(run.seconds)]));
    const commands = new Set(report.runs.map(run => run.command));
    return make("header", {}, make("div", {}, faint("Tutti comparison"), make("h1", {}, [...commands].join(" / "))), facts(figures));
}

function findings() {
    const item = (isGood, mark, text) => sentence(isGood ? "finding calm" : "finding", mark, make("p", {class: "as-is"}, text + "."));
    const change = (before, after, whole) => (after > before ? "+" : "−") + percent(Math.abs(after - before) / whole);
    const [old, now] = report.runs;
    const items = report.verdict ? [item(now.seconds < 1.02 * old.seconds, change(old.seconds, now.seconds, old.seconds), report.verdict)] : [];
    for (const {before, after, text} of report.changes)
        if (text) items.push(item(after < before, change(before, after, old.seconds), text));
    for (const text of report.scaling?.sentences ?? []) items.push(sentence("finding", "", make("p", {}, text + ".")));
    return wide(section("findings", "Findings", ...items, ...notes()));
}

function changes() {
    const top = most(report.changes.flatMap(each => [each.before, each.after])) || 1;
    const rows = report.changes.slice(0, MOST_CHANGES).map(({what, site, before, after}) => row({}, what,
        make("div", {}, bar(["setup", before / top]), bar([after > before ? "waiting" : "file", after / top])),
        time(before), time(after), site));
    return wide(section("changes", "Time for each rank", key(["setup", "before"], ["waiting", "after, slower"], ["file", "after, faster"]),
        make("div", {class: "scroll"}, table(["", "", "before", "after", "changed most at"], rows))));
}

const scalingRuns = () => report.scaling.runs.map(at => report.runs[at]);

function speedUp() {
    const runs = scalingRuns(), first = runs[0];
    const ideal = run => Math.log2(run.ranks / first.ranks), real = run => Math.log2(first.seconds / run.seconds);
    const width = ideal(runs.at(-1)), low = Math.floor(-most(runs.map(run => -real(run)))), high = Math.ceil(Math.max(width, most(runs.map(real))));
    const x = run => 0.03 + 0.94 * ideal(run) / width, y = power => (high - power) / (high - low);
    const paint = plot => {
        for (const tick of ticks(high - low, 8, 1)) plot.beside(short(2 ** (low + tick)), y(low + tick));
        for (const run of runs) plot.below(String(run.ranks), x(run));
        plot.curve("rule", runs.map(run => [x(run), y(ideal(run))]));
        plot.curve("point_to_point", runs.map(run => [x(run), y(real(run))]));
    };
    const explain = at => {
        const run = runs.reduce((best, each) => Math.abs(x(each) - at) < Math.abs(x(best) - at) ? each : best);
        return `${run.ranks} ranks: ${time(run.seconds)}\nspeed-up ${short(2 ** real(run))}, of ${short(2 ** ideal(run))}`;
    };
    return section("speed-up", "Speed-up by ranks", key(["point_to_point", "measured"], ["rule", "ideal, for one problem"]),
        chart("Speed-up for each rank count", 320, paint, explain));
}

function cost() {
    const runs = scalingRuns(), limit = report.scaling.call;
    const timeOf = (run, isLimit) => sum(run.calls.filter(each => (each.call === limit) === isLimit).map(each => each.seconds));
    const partsOf = run => [["computing", "computing", run.computing], ["waiting", limit, timeOf(run, true)], ["setup", "other calls", timeOf(run, false)]]
        .filter(part => part[1]).map(([name, label, seconds]) => [name, label, seconds * run.ranks]);
    const top = most(runs.map(run => sum(partsOf(run).map(part => part[2])))) || 1;
    const paint = plot => {
        for (const tick of ticks(top, 6)) plot.beside(time(tick), 1 - tick / top);
        runs.forEach((run, at) => {
            let y = 1;
            for (const [name, , seconds] of partsOf(run)) plot.box(name, (at + 0.15) / runs.length, y -= seconds / top, 0.7 / runs.length, seconds / top);
            plot.below(String(run.ranks), (at + 0.5) / runs.length);
        });
    };
    const explain = x => partsOf(runs[Math.floor(x * runs.length)]).map(([, label, seconds]) => `${label} ${time(seconds)}`).join("\n");
    return section("cost", "Time summed over the ranks", key(...partsOf(runs[0])), chart("Time by part, for each rank count", 320, paint, explain),
        faint("If one problem scaled ideally, the columns would be level."));
}

document.title = "Tutti comparison: " + report.runs.map(run => run.file).join(", ");
document.querySelector("main").replaceChildren(
    ...[header, findings, ...report.scaling ? [speedUp, cost] : [], ...report.changes.length ? [changes] : []].map(part => part()));
repaint();
