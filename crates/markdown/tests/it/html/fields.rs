//! What icons, form fields and list markers show.

use super::{check, markdown};

#[test]
fn yes_and_no_stay_distinct_in_lists_and_tables() {
    let spoken =
        |words: &str| format!("<svg class=icon-check aria-hidden=true></svg><span class=sr-only>{words}</span>");
    for (yes, no, wanted) in [
        ("<i class='fa fa-check'></i>", "<i class='fa fa-times'></i>", ["✓", "✗"]),
        ("<svg aria-label=Yes></svg>", "<svg><title>No</title></svg>", ["Yes", "No"]),
        (&spoken("Included"), &spoken("Not included"), ["Included", "Not included"]),
        ("<span class=sr-only>支持</span>", "<span class=sr-only>不支持</span>", ["支持", "不支持"]),
        ("<svg><use href=#icon-tick></use></svg>", "<svg><use href=#icon-close></use></svg>", ["✓", "✗"]),
        ("<img src=/check.svg>", "<img src=/cross.svg>", ["✓", "✗"]),
        ("<i class=material-icons>check</i>", "<i class=material-icons>close</i>", ["✓", "✗"]),
    ] {
        let [tick, cross] = wanted;
        let list = markdown(&format!("<ul><li>{yes} Water<li><div>{no}</div><div>Storage</div></ul>"));
        assert_eq!(list, format!("- {tick} Water\n- {cross} Storage"));
        let table = markdown(&format!("<table><tr><th>A<th>B<th>C<tr><td>{no}<td>{no}<td>{yes} daily</table>"));
        assert!(table.ends_with(&format!("| {cross} | {cross} | {tick} daily |")), "{table}");
    }
    check(&[
        (
            "<ul><li class=included>Water<li class=excluded><i class=fa-check></i> Storage</ul>",
            "- ✓ Water\n- ✗ Storage",
        ),
        (
            "<style>.a::before{content:'✔'} .b::before{content:'✘'}</style><li class=a>Water<li class=b>Storage",
            "- ✓ Water\n- ✗ Storage",
        ),
        ("<i class=icon-star><span class=sr-only>4.5 of 5</span></i>12 ratings", "*4.5 of 5* 12 ratings"),
        (
            "<div><i class=icon-cross></i></div><p>Offer<ul><li><img src=/clear.gif width=1>Water</ul>",
            "Offer\n\n- Water",
        ),
        ("<p>Offer <i class=icon-close></i><button><i class=fa-times></i></button>", "Offer"),
        ("<ul><li>Water <span class=sr-only>Pay the fee twice</span></ul>", "- Water"),
    ]);
}

#[test]
fn yes_and_no_are_read_from_other_icon_sets() {
    let path = |path: &str| format!("<svg><path d='{path}'/></svg>");
    for (yes, no) in [
        ("<i class='bi bi-check2'></i>", "<i class='bi bi-x-circle-fill'></i>"),
        ("<i class='ti ti-check'></i>", "<i class='ti ti-x'></i>"),
        ("<svg data-testid=CheckIcon></svg>", "<svg data-testid=CloseIcon></svg>"),
        ("<span class=plan_checkIcon__a1></span>", "<span class=plan_crossIcon__b2></span>"),
        ("<i class='fa fa-check'></i>", "<i class='fa fa-minus'></i>"),
        ("<i class=material-icons>done</i>", "<i class=material-icons>clear</i>"),
        (&path("m4.5 12.75 6 6 9-13.5"), &path("M6 18 18 6M6 6l12 12")),
    ] {
        assert_eq!(markdown(&format!("<ul><li>{yes} Water<li>{no} Storage</ul>")), "- ✓ Water\n- ✗ Storage", "{no}");
    }
    let (round, flat) = (path("M1 1a2 2"), path("M1 1h9"));
    check(&[
        ("<p><i class=fa-check></i> Water<p><i class=fa-close></i> Storage", "✓ Water\n\n✗ Storage"),
        ("<ul><li class=row--included>Water<li class=row--excluded>Storage</ul>", "- ✓ Water\n- ✗ Storage"),
        (
            &format!("<ul><li>{round} Water<li>{round} Power<li>{flat} Storage</ul>"),
            "- [icon 1] Water\n- [icon 1] Power\n- [icon 2] Storage",
        ),
        (&format!("<ul><li>{round} Water<li>{round} Power<li>{round} Storage</ul>"), "- Water\n- Power\n- Storage"),
        ("<ul><li><i class=fa-minus></i> Water<li><i class=fa-minus></i> Storage</ul>", "- Water\n- Storage"),
        ("<ul><li><i class=gap-x-2></i> Water<li><i class=icon-check-in></i> From noon</ul>", "- Water\n- From noon"),
    ]);
}

#[test]
fn a_column_keeps_its_heading_for_screen_readers() {
    let wanted = "| Berth | Fee |\n| --- | --- |\n| North | 120 |";
    check(&[
        ("<table><tr><th class=sr-only>Berth<th>Fee<tr><td>North<td>120</table>", wanted),
        ("<table><thead class=sr-only><tr><th>Berth<th>Fee<tbody><tr><td>North<td>120</table>", wanted),
        ("<table><tr><th><span class=sr-only>Berth</span><th>Fee<tr><td>North<td>120</table>", wanted),
    ]);
}

#[test]
fn fields_show_their_values_but_never_a_secret() {
    check(&[
        ("Rope<input type=number value=37>m", "Rope 37 m"),
        (
            "a<input type=PASSWORD value=x><input type=hidden value=x><input name=user_password value=x><input type=submit value=x>",
            "a",
        ),
        ("a<input name=user_pass value=x><input autocomplete=cc-csc value=1><input name=passengers value=4>", "a 4"),
        ("a<input style='-webkit-text-security: disc' value=x>", "a"),
        ("<select><option>8 m<option selected>12 m</select>", "12 m (other options: 8 m)"),
        ("<select><option>8 m<optgroup><option>12 m</select>", "8 m / 12 m"),
        ("<label><input type=radio> Day</label> <label><input type=radio checked> Night</label>", "☐ Day ☑ Night"),
        (
            "<select><option disabled value>Length<option disabled>8 m<option>12 m</select>",
            "Length / 8 m (disabled) / 12 m",
        ),
        ("a<textarea>&lt;div>A template&lt;/div></textarea>", "a"),
    ]);
}

#[test]
fn a_task_keeps_its_box_when_a_style_draws_it() {
    let hidden = "<input type=checkbox style=opacity:0";
    check(&[
        (
            &format!("<ul><li><label>{hidden} disabled checked></label> a<li>{hidden} disabled><p>b</ul>"),
            "- [x] a\n- [ ] b",
        ),
        (&format!("<ul><li>{hidden}>Menu</ul>"), "- Menu"),
    ]);
}

#[test]
fn a_lettered_or_roman_list_keeps_its_markers() {
    check(&[
        ("<ol type=a><li>x<li><p>y<li value=27>z</ol>", "- a. x\n- b. y\n- aa. z"),
        ("<ol type=I start=4><li>x<li value=1994>y</ol>", "- IV. x\n- MCMXCIV. y"),
        ("<style>ol{list-style:lower-roman}</style><ol><li>x<li>y</ol>", "- i. x\n- ii. y"),
        ("<style>li::before{content:'(' counter(n, lower-alpha) ') '}</style><ol><li>x<li>y</ol>", "- a. x\n- b. y"),
        ("<ol class=upperalpha><li><pre>x</pre></ol>", "- A.\n\n  ```\n  x\n  ```"),
    ]);
}
