"use strict";
// What both pages are drawn with. Whatever came from the program enters a page as a text node, and never as markup.

const MARGIN = {left: 58, right: 12, top: 8, bottom: 22};

let report = JSON.parse(document.getElementById("report").textContent);
/** Charts are painted once the layout has given them their widths. */
let painters = [];

// Numbers

const sum = values => values.reduce((total, value) => total + value, 0);
const most = values => values.reduce((top, value) => Math.max(top, value), 0);
const short = value => String(Number(value.toPrecision(3)));
const percent = share => (100 * share).toFixed(share < 0.1 ? 1 : 0) + "%";

function scaled(value, step, units) {
    let unit = 0;
    for (; value >= 999.5 && unit < units.length - 1; ++unit) value /= step;
    return short(value) + units[unit];
}
const count = value => scaled(value, 1000, ["", " k", " M", " G"]);
const bytes = value => scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB"]);
const time = seconds => seconds ? scaled(seconds * 1e6, 1000, [" µs", " ms", " s"]) : "0";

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
const key = (...entries) => make("p", {class: "legend faint"}, ...entries.map(([name, label]) => make("span", {}, swatch(name), label)));
const facts = values => make("dl", {}, ...Object.entries(values).map(([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, value))));
const sentence = (style, mark, ...lines) => make("div", {class: style}, make("b", {}, mark), make("div", {}, ...lines));
const notes = () => report.notes.map(note => make("p", {class: "note faint"}, note + "."));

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
            curve(name, points) {
                pen.strokeStyle = use(name);
                pen.lineWidth = 2 * density;
                pen.beginPath();
                for (const [x, y] of points) pen.lineTo(across(x), down(y));
                pen.stroke();
                for (const [x, y] of points) pen.fillRect(across(x) - 3 * density, down(y) - 3 * density, 6 * density, 6 * density);
            },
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

function repaint() {
    painters.forEach(paint => paint());
}

addEventListener("resize", repaint);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
