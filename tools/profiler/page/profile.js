// Draws a profile.

const LABELS = {
    point_to_point: "point-to-point", collective: "collective", one_sided: "one-sided", file: "file",
    setup: "set-up", computing: "computing", starved: "waiting for a CPU", waiting: "waiting for a late rank",
};
const MOST_SITES = 50;
const MOST_COLUMNS = 128;

/** Whether each call's sites are shown, where the reader has chosen. */
const unfolded = new Map();
/** The same for the frames of the call paths. */
const openFrames = new Map();
const totalTime = () => sum(report.per_rank.map(row => row.seconds)) || 1;
const workOf = row => row.seconds_by_category.at(-1);

const withoutNamespaces = name => name.replace(/^(\w+::)+(?=\w+::)/, "");

function rankBlock(index, size) {
    const first = index * size, last = Math.min(first + size, report.ranks) - 1;
    return last > first ? `ranks ${first}–${last}` : `rank ${first}`;
}

const legend = names => key(...names.map(name => [name, LABELS[name]]));
const usedCategories = () => report.categories.filter((_, at) => report.per_rank.some(row => row.seconds_by_category[at] > 0));

/** Labels an axis along which the ranks lie in blocks of `size`. */
function labelRanks(label, size, wanted = 8) {
    const span = Math.ceil(report.ranks / size) * size;
    for (const rank of ticks(report.ranks - 1, wanted, 1)) label(String(rank), (rank + 0.5) / span);
}

// Sections

function header() {
    const outside = sum(report.per_rank.map(row => workOf(row) + row.seconds_without_cpu));
    const figures = {
        ranks: report.ranks.toLocaleString("en"),
        "run time": time(report.seconds),
        "in calls": percent(report.events ? Math.max(1 - outside / totalTime(), 0) : 0),
        calls: count(report.events),
        status: report.exit_status === null ? "running" : report.exit_status ? `failed (${report.exit_status})` : "finished",
    };
    return make("header", {},
        make("div", {}, faint("Tutti profile"), make("h1", {}, report.command.join(" "))),
        facts(figures));
}

function findings() {
    const items = report.findings.map(finding => sentence("finding", percent(finding.share),
        make("p", {}, finding.text + "."), make("p", {class: "remedy"}, `Remedy: ${finding.remedy}.`)));
    if (!items.length) items.push(sentence("finding calm", "None", make("p", {}, "nothing costs as much as a tenth of the run.")));
    return wide(section("findings", "Findings", ...items, ...notes()));
}

function efficiency() {
    const factor = (name, value, meaning) => row({}, name, bar(["computing", value], ["waiting", 1 - value]), percent(value), meaning);
    const {parallel, load_balance, serialisation, transfer} = report.efficiency;
    return wide(section("efficiency", "Efficiency", make("table", {},
        factor("parallel efficiency", parallel, "the share of the run that is computing"),
        factor("= load balance", load_balance, "the mean rank's computing, against the busiest one's"),
        factor("× serialisation", serialisation, "falls as ranks wait for each other by turns, even on an ideal network"),
        factor("× transfer", transfer, "falls with the time that moving data and setting up take"))));
}

function paths() {
    const total = totalTime(), children = new Map();
    report.paths.forEach((node, at) => children.set(node.parent, [...children.get(node.parent) ?? [], at]));
    const top = sum((children.get(-1) ?? []).map(at => report.paths[at].seconds)) || 1;
    const branch = (at, above) => {
        const node = report.paths[at], below = children.get(at), name = `${above}\n${node.function} ${node.place}`;
        const label = [make("b", {}, percent(node.seconds / total)), bar(["point_to_point", node.seconds / top]),
            make("code", {}, node.function || "?"), make("span", {class: "faint"}, node.place)];
        if (!below) return make("p", {class: "frame leaf"}, ...label);
        const element = make("details", {}, make("summary", {class: "frame"}, ...label), ...below.map(child => branch(child, name)));
        element.open = openFrames.get(name) ?? node.seconds >= top / 8;
        element.firstChild.onclick = () => { openFrames.set(name, !element.open); };
        return element;
    };
    return wide(section("paths", "Time in calls, by call path", faint("Shares are of the whole run, and come from samples."),
        make("div", {class: "scroll"}, ...(children.get(-1) ?? []).map(at => branch(at, "")))));
}

function endings() {
    const calls = group => table([`last calls of rank ${group.ranks[0]}`, "site", "began at", "took"],
        group.last_calls.map(call => row({}, call.call, call.site, time(call.start_seconds), time(call.seconds))));
    return wide(section("endings", "Where the ranks were when the job failed",
        ...report.endings.map((group, at) => make("details", at ? {} : {open: ""},
            make("summary", {}, group.text), make("div", {class: "scroll"}, calls(group))))));
}

function calls() {
    const total = totalTime(), top = most(report.calls.map(call => call.seconds)) || 1;
    const figures = (usage, category) => [
        bar([category, (usage.seconds - usage.waiting_seconds) / top], ["waiting", usage.waiting_seconds / top]),
        percent(usage.seconds / total), count(usage.calls), usage.bytes ? bytes(usage.bytes) : ""];
    const rows = report.calls.flatMap((call, at) => {
        const sites = call.sites.slice(0, MOST_SITES).map(site => row({
            class: "site",
            title: `${site.site}\n${time(site.seconds / site.callers)} for each of ${site.callers} ranks, and ` +
                   `${time(site.slowest_rank_seconds)} for rank ${site.slowest_rank}\nlongest call ${time(site.longest_seconds)}`,
        }, withoutNamespaces(site.site), ...figures(site, call.category)));
        const button = make("button", {}, call.call);
        const show = isShown => {
            button.setAttribute("aria-expanded", isShown);
            sites.forEach(site => site.hidden = !isShown);
        };
        button.onclick = () => show(unfolded.set(call.call, sites[0].hidden).get(call.call));
        show(unfolded.get(call.call) ?? (at < 3 && sites.length <= 6));
        return [row({class: "call"}, button, ...figures(call, call.category)), ...sites];
    });
    return section("calls", "Time by call and call site",
        legend([...usedCategories().filter(name => name !== "computing"), "waiting"]),
        make("div", {class: "scroll"}, table(["call", "", "of the run", "calls", "data"], rows)));
}

function imbalance() {
    const size = Math.ceil(report.ranks / MOST_COLUMNS), columns = Math.ceil(report.ranks / size);
    const byWork = [...report.per_rank].sort((left, right) => workOf(left) - workOf(right));
    const mean = sum(byWork.map(workOf)) / byWork.length, top = most(byWork.map(row => row.seconds)) || 1;
    // A mean over a column's ranks would hide the one that stands out.
    const shown = [];
    for (const row of byWork) {
        const at = Math.floor(row.rank / size);
        if (!shown[at] || Math.abs(workOf(row) - mean) > Math.abs(workOf(shown[at]) - mean)) shown[at] = row;
    }
    const partsOf = row => [["computing", workOf(row)], ["starved", row.seconds_without_cpu],
        ...report.categories.slice(0, -1).map((name, at) => [name, row.seconds_by_category[at]])].filter(part => part[1] > 0);
    const paint = plot => {
        const gap = columns > 40 ? 0 : 0.08;
        for (const tick of ticks(top, 6)) plot.beside(time(tick), 1 - tick / top);
        shown.forEach((row, at) => {
            let y = 1;
            for (const [name, seconds] of partsOf(row))
                plot.box(name, (at + gap) / columns, y -= seconds / top, (1 - 2 * gap) / columns, seconds / top);
        });
        plot.line("ink", 1 - mean / top);
        labelRanks(plot.below, size);
    };
    const explain = x => {
        const row = shown[Math.floor(x * columns)];
        return row ? [`rank ${row.rank}`, ...partsOf(row).map(([name, seconds]) => `${LABELS[name]} ${time(seconds)}`)].join("\n") : "not recorded";
    };
    const [idlest, busiest] = [byWork[0], byWork.at(-1)];
    return section("imbalance", "Imbalance", legend([...usedCategories(), "starved"]),
        chart("Each rank's time by category", 340, paint, explain),
        faint(`Ranks compute for ${time(mean)} on average (the line), from ${time(workOf(idlest))} (rank ${idlest.rank}) to ` +
              `${time(workOf(busiest))} (rank ${busiest.rank}).` +
              (size > 1 ? ` Each column shows the rank, of ${size}, that is furthest from the average.` : "")));
}

function matrix() {
    const {ranks_per_cell: size, cells} = report.matrix, side = Math.ceil(report.ranks / size);
    const top = most(cells.map(cell => cell.bytes));
    const paint = plot => {
        plot.box("starved", 0, 0, 1, 1, 0.6);
        for (const cell of cells)
            plot.box("point_to_point", cell.to / side, cell.from / side, 1 / side, 1 / side, 0.2 + 0.8 * Math.sqrt(cell.bytes / (top || 1)));
        labelRanks(plot.below, size);
        labelRanks(plot.beside, size);
    };
    const explain = (x, y) => {
        const [from, to] = [Math.floor(y * side), Math.floor(x * side)];
        const cell = cells.find(each => each.from === from && each.to === to) ?? {messages: 0, bytes: 0};
        return `${rankBlock(from, size)} to ${rankBlock(to, size)}\n${count(cell.messages)} messages, ${bytes(cell.bytes)}`;
    };
    return section("matrix", "Communication matrix",
        faint(cells.length ? `Bytes from row to column${size > 1 ? `, in blocks of ${size} ranks` : ""}. The most is ${bytes(top)}.`
                           : "There were no point-to-point or one-sided transfers."),
        ...cells.length ? [chart("Bytes between ranks", 360, paint, explain)] : []);
}

function sizes() {
    const topCount = most(report.sizes.map(size => size.messages)), topBytes = most(report.sizes.map(size => size.bytes)) || 1;
    const name = from => from < 2 ? bytes(from) : `${bytes(from)} – ${bytes(2 * from)}`;
    const bySize = report.sizes.map(size => row({}, name(size.from_bytes), count(size.messages),
        bar(["point_to_point", size.messages / topCount]), bytes(size.bytes), bar(["file", size.bytes / topBytes])));
    const pairs = report.heaviest_pairs.slice(0, 5).map(pair => row({}, `${pair.from} to ${pair.to}`, count(pair.messages), bytes(pair.bytes)));
    return section("sizes", "Message sizes", ...bySize.length
        ? [make("div", {class: "scroll"}, table(["size", "messages", "", "data", ""], bySize)), table(["heaviest pairs", "messages", "data"], pairs)]
        : [faint("There were no messages outside collectives.")]);
}

function timeline() {
    const {bin_seconds: width, ranks_per_row: size, rows} = report.timeline, bins = rows[0].length;
    const paint = plot => {
        const filled = rows.length > 24 ? 1 : 0.9;
        rows.forEach((cells, at) => cells.forEach((cell, bin) => {
            let y = (at + filled) / rows.length;
            let painted = 100 - Math.min(sum(cell), 100);
            cell.forEach((part, category) => {
                if (!part) return;
                const name = report.categories[category], height = filled * part / 100 / rows.length;
                // A row of a few pixels has no room for a stack, so there the colours mix.
                if (filled === 1) plot.box(name, bin / bins, at / rows.length, 1 / bins, 1 / rows.length, part / (painted += part));
                else plot.box(name, bin / bins, y -= height, 1 / bins, height);
            });
        }));
        for (const tick of ticks(width * bins, 10)) plot.below(time(tick), tick / width / bins);
        labelRanks(plot.beside, size);
    };
    const explain = (x, y) => {
        const at = Math.floor(y * rows.length), bin = Math.floor(x * bins);
        const parts = rows[at][bin].flatMap((part, category) => part ? [`${LABELS[report.categories[category]]} ${part}%`] : []);
        return [`${rankBlock(at, size)} at ${time(bin * width)}`, ...parts].join("\n");
    };
    return wide(section("timeline", "Timeline", legend(usedCategories()),
        chart("Time by category, for each rank", Math.min(30 + 44 * rows.length, 414), paint, explain),
        faint(`Each step is ${time(width)}${size > 1 ? `, and each row the mean of ${size} ranks` : ""}.`)));
}

function draw() {
    const scrolled = [...document.querySelectorAll(".scroll")].map(element => element.scrollTop);
    painters = [];
    document.title = "Tutti profile: " + report.command.join(" ");
    const parts = [header, findings, ...report.endings.length ? [endings] : [],
        ...report.events ? [efficiency, paths, calls, imbalance, matrix, sizes, timeline] : []];
    document.querySelector("main").replaceChildren(...parts.map(part => part()));
    document.querySelectorAll(".scroll").forEach((element, at) => element.scrollTop = scrolled[at] ?? 0);
    repaint();
}

async function follow() {
    try {
        report = await (await fetch("report.json" + location.search)).json();
    } catch {
        report.notes.unshift("the run has ended, and its whole report is in the file that tutti profile names");
        return draw();
    }
    draw();
    setTimeout(follow, 2000);
}

draw();
if (report.exit_status === null && location.protocol === "http:") setTimeout(follow, 2000);
