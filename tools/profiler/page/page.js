"use strict";
// Draws the report. Whatever came from the program enters the page as a text node, and never as markup.

const LABELS = {
    point_to_point: "point-to-point", collective: "collective", one_sided: "one-sided", file: "file",
    setup: "set-up", computing: "computing", starved: "waiting for a CPU", waiting: "waiting for a late rank",
};
const MOST_SITES = 50;
const MOST_COLUMNS = 128;
const MARGIN = {left: 58, right: 12, top: 8, bottom: 22};

let report = JSON.parse(document.getElementById("report").textContent);
/** Whether each call's sites are shown, where the reader has chosen. */
const unfolded = new Map();
/** Charts are painted once the layout has given them their widths. */
let painters = [];

// Numbers

const sum = values => values.reduce((total, value) => total + value, 0);
const most = values => values.reduce((top, value) => Math.max(top, value), 0);
const short = value => String(Number(value.toPrecision(3)));
const percent = share => (100 * share).toFixed(share < 0.1 ? 1 : 0) + "%";
const totalTime = () => sum(report.per_rank.map(row => row.seconds)) || 1;
const workOf = row => row.seconds_by_category.at(-1);

function scaled(value, step, units) {
    let unit = 0;
    for (; value >= 999.5 && unit < units.length - 1; ++unit) value /= step;
    return short(value) + units[unit];
}
const count = value => scaled(value, 1000, ["", " k", " M", " G"]);
const bytes = value => scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB"]);
const time = seconds => seconds ? scaled(seconds * 1e6, 1000, [" µs", " ms", " s"]) : "0";

const withoutNamespaces = name => name.replace(/^(\w+::)+(?=\w+::)/, "");

function rankBlock(index, size) {
    const first = index * size, last = Math.min(first + size, report.ranks) - 1;
    return last > first ? `ranks ${first}–${last}` : `rank ${first}`;
}

/** At most about `wanted` round numbers from 0 up to `end`, no closer than `least`. */
function ticks(end, wanted, least = 0) {
    const rough = Math.max(end / wanted, least, 1e-9), power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find(factor => power * factor >= rough);
    return Array.from({length: Math.floor(end / step) + 1}, (_, index) => index * step);
}

// Elements

function make(tag, attributes, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
}
const faint = text => make("p", {class: "faint"}, text);
const row = (attributes, ...cells) => make("tr", attributes, ...cells.map(cell => make("td", {}, cell)));
const table = (heads, rows) => make("table", {}, make("tr", {}, ...heads.map(head => make("th", {}, head))), ...rows);
const section = (id, title, ...children) => make("section", {id}, make("h2", {}, title), ...children);
const colour = name => getComputedStyle(document.documentElement).getPropertyValue("--" + name);

function wide(element) {
    element.classList.add("wide");
    return element;
}

function swatch(name, width) {
    const element = make("i", {});
    element.style.background = `var(--${name})`;
    if (width !== undefined) element.style.width = 100 * width + "%";
    return element;
}
const bar = (...parts) => make("div", {class: "bar"}, ...parts.map(([name, width]) => swatch(name, width)));
const legend = names => make("p", {class: "legend faint"}, ...names.map(name => make("span", {}, swatch(name), LABELS[name])));
const usedCategories = () => report.categories.filter((_, at) => report.per_rank.some(row => row.seconds_by_category[at] > 0));

/** `paint(plot)` draws in coordinates that run from 0 to 1, and `explain(x, y)` gives the tip for a point. */
function chart(label, height, paint, explain) {
    const canvas = make("canvas", {role: "img", "aria-label": label});
    canvas.style.height = height + "px";
    const innerWidth = () => canvas.clientWidth - MARGIN.left - MARGIN.right;
    const innerHeight = height - MARGIN.top - MARGIN.bottom;
    painters.push(() => {
        const density = devicePixelRatio, pen = canvas.getContext("2d"), width = innerWidth();
        const across = x => Math.round((MARGIN.left + x * width) * density);
        const down = y => Math.round((MARGIN.top + y * innerHeight) * density);
        const colours = new Map();
        const use = name => pen.fillStyle = colours.get(name) ?? colours.set(name, colour(name)).get(name);
        const write = (text, x, y, align) => {
            use("faint");
            pen.textAlign = align;
            pen.fillText(text, x, y);
        };
        [canvas.width, canvas.height] = [canvas.clientWidth * density, height * density];
        pen.font = `${11 * density}px system-ui, sans-serif`;
        pen.textBaseline = "middle";
        paint({
            box(name, x, y, dx, dy, opacity = 1) {
                use(name);
                pen.globalAlpha = opacity;
                pen.fillRect(across(x), down(y), across(x + dx) - across(x), down(y + dy) - down(y));
                pen.globalAlpha = 1;
            },
            line(name, y) { this.box(name, 0, y, 1, 1.5 / innerHeight); },
            below: (text, x) => write(text, across(x), down(1) + 12 * density, x > 0.97 ? "right" : "center"),
            beside: (text, y) => write(text, across(0) - 6 * density, down(y), "right"),
        });
    });
    const tip = document.getElementById("tip");
    canvas.onmouseleave = () => tip.hidden = true;
    canvas.onmousemove = event => {
        const x = (event.offsetX - MARGIN.left) / innerWidth(), y = (event.offsetY - MARGIN.top) / innerHeight;
        tip.hidden = x < 0 || x >= 1 || y < 0 || y >= 1;
        if (tip.hidden) return;
        tip.textContent = explain(x, y);
        tip.style.left = Math.min(event.clientX + 14, document.body.clientWidth - tip.offsetWidth - 4) + "px";
        tip.style.top = event.clientY + 14 + "px";
    };
    return canvas;
}

/** Labels an axis along which the ranks lie in blocks of `size`. */
function labelRanks(label, size, wanted = 8) {
    const span = Math.ceil(report.ranks / size) * size;
    for (const rank of ticks(report.ranks - 1, wanted, 1)) label(String(rank), (rank + 0.5) / span);
}

// Sections

function header() {
    const outside = sum(report.per_rank.map(row => workOf(row) + row.seconds_without_cpu));
    const facts = {
        ranks: report.ranks.toLocaleString("en"),
        "run time": time(report.seconds),
        "in calls": percent(report.events ? Math.max(1 - outside / totalTime(), 0) : 0),
        calls: count(report.events),
        status: report.exit_status === null ? "running" : report.exit_status ? `failed (${report.exit_status})` : "finished",
    };
    return make("header", {},
        make("div", {}, faint("Tutti profile"), make("h1", {}, report.command.join(" "))),
        make("dl", {}, ...Object.entries(facts).map(([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, value)))));
}

function findings() {
    const item = (style, mark, text) => make("div", {class: style}, make("b", {}, mark), make("p", {}, text));
    const items = report.findings.map(finding => item("finding", percent(finding.share), finding.text + "."));
    if (!items.length) items.push(item("finding calm", "None", "no rank holds the others up."));
    return wide(section("findings", "Findings", ...items,
        ...report.notes.map(note => make("p", {class: "note faint"}, note + "."))));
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
        ...report.events ? [calls, imbalance, matrix, sizes, timeline] : []];
    document.querySelector("main").replaceChildren(...parts.map(part => part()));
    document.querySelectorAll(".scroll").forEach((element, at) => element.scrollTop = scrolled[at] ?? 0);
    repaint();
}

function repaint() {
    painters.forEach(paint => paint());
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
addEventListener("resize", repaint);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
if (report.exit_status === null && location.protocol === "http:") setTimeout(follow, 2000);
