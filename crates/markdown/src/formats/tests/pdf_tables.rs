use lopdf::dictionary;

use super::pdf_files::{drawn, pages, pages_with, standard_font, table, text};
use super::{assert_shows, fixture, read, rendered, rows};

fn rows_of(content: &str) -> Vec<String> {
    rows(&read(drawn(content)).unwrap())
}

#[test]
fn printed_tables_keep_each_value_under_its_heading_with_or_without_rules() {
    assert_eq!(
        rows(&read(fixture("tables.pdf")).unwrap()),
        [
            "Item ¦ 2025<br>Budget ¦ 2025<br>Actual ¦ 2024<br>Budget ¦ 2024<br>Actual",
            "Landing fees ¦ 48,000 ¦ 48,210 ¦ 45,000 ¦ 45,977",
            "Dredging of the inner basin and the channel ¦ (8,000) ¦ (7,905) ¦ – ¦ (1,260)",
            "Grants ¦  ¦ 312 ¦  ¦ 95",
            "Total ¦ 40,000 ¦ 40,617 ¦ 45,000 ¦ 44,812",
            "Service ¦ Description ¦ Season",
            "Crane ¦ Lifts boats of up to twelve tonnes out of the water at the north quay ¦ All year",
            "Ice ¦ Flake ice by the crate ¦ Summer",
            "Pilot ¦ Meets every vessel over forty metres at the outer buoy ¦ On request",
            "码头 ¦ 船型 ¦ 价格（元）<br>旺季 ¦ 价格（元）<br>淡季",
            "北岸 ¦ 渔船 ¦ 1,200 ¦ 800",
            "北岸 ¦ 游艇 ¦ 2,400 ¦ 1,650",
            "项目 ¦ 本期金额 ¦ 上期金额 ¦ 增减",
            "营业收入 ¦ 12,345.67万元 ¦ 11,000.00万元 ¦ 12.23%",
            "营业成本 ¦ 9,870.10万元 ¦ 9,990.50万元 ¦ -1.21%",
            "净利润 ¦ 875.30万元 ¦ 不适用 ¦ 不适用",
        ]
    );
}

#[test]
fn a_currency_sign_in_its_own_column_joins_the_amount_after_it() {
    let amounts = table(
        &[72.0, 300.0, 345.0, 383.0, 428.0],
        686.0,
        &["Fees|$|48,210|$|45,977", "Rents||19,640||19,115", "Total|$|67,850|$|65,092"],
    );
    assert_eq!(
        rows_of(&(table(&[328.0, 411.0], 700.0, &["2025|2024"]) + &amounts)),
        [" ¦ 2025 ¦ 2024", "Fees ¦ $ 48,210 ¦ $ 45,977", "Rents ¦ 19,640 ¦ 19,115", "Total ¦ $ 67,850 ¦ $ 65,092"]
    );
}

#[test]
fn a_currency_sign_that_almost_touches_the_previous_amount_joins_the_next_one() {
    let amounts = table(
        &[72.0, 300.0, 345.0, 379.5, 428.0],
        686.0,
        &["Fees|$|48,210|$|45,977", "Rents||19,640||19,115", "Total|$|67,850|$|65,092"],
    );
    assert_eq!(rows_of(&(table(&[328.0, 411.0], 700.0, &["2025|2024"]) + &amounts))[1], "Fees ¦ $ 48,210 ¦ $ 45,977");
}

#[test]
fn a_dash_for_a_missing_value_is_a_cell_and_a_dash_before_an_item_is_a_bullet() {
    let cells = table(&[72.0, 150.0, 175.0], 700.0, &["Boat|In|Out", "Tern|-|412", "Skua|-7|-"]);
    assert_eq!(rows_of(&cells), ["Boat ¦ In ¦ Out", "Tern ¦ - ¦ 412", "Skua ¦ -7 ¦ -"]);
    let list = read(drawn(&table(&[80.0, 98.0], 700.0, &["-|40 buoys", "-|12 lamps", "-|3 cranes"]))).unwrap();
    assert_shows(&list, &["<ul><li>40 buoys</li><li>12 lamps</li><li>3 cranes</li></ul>"]);
}

#[test]
fn a_rule_separates_numbers_that_almost_touch() {
    let cells = table(&[74.0, 130.2, 152.9], 700.0, &["Boat|Q1|Q2", "Tern|1204|3377", "Skua|8640|9115"]);
    let vertical = [72.0, 130.0, 152.7, 175.4].map(|x| format!("{x} 710 m {x} 668 l ")).concat();
    let horizontal = [710, 696, 682, 668].map(|y| format!("72 {y} m 175.4 {y} l ")).concat();
    assert_eq!(
        rows_of(&format!("{cells} 0.2 w {vertical} {horizontal} S")),
        ["Boat ¦ Q1 ¦ Q2", "Tern ¦ 1204 ¦ 3377", "Skua ¦ 8640 ¦ 9115"]
    );
}

#[test]
fn a_grid_with_no_rules_between_its_rows_still_has_rows() {
    let cells = table(&[74.0, 154.0, 224.0], 700.0, &["Boat|May|June", "Tern|12|33", "Skua|86|91", "Petrel|31|29"]);
    let rules = "72 654 220 56 re 72 696 m 292 696 l 150 654 m 150 710 l 220 654 m 220 710 l S";
    assert_eq!(
        rows_of(&(cells + rules)),
        ["Boat ¦ May ¦ June", "Tern ¦ 12 ¦ 33", "Skua ¦ 86 ¦ 91", "Petrel ¦ 31 ¦ 29"]
    );
}

#[test]
fn headings_above_repeated_subheadings_span_them() {
    let years = table(&[200.0, 320.0], 714.0, &["2025|2024"]);
    let body = table(
        &[72.0, 200.0, 260.0, 320.0, 380.0],
        700.0,
        &["Boat|In|Out|In|Out", "Tern|11|12|13|14", "Skua|21|22|23|24"],
    );
    assert_eq!(rows_of(&(years + &body))[0], "Boat ¦ 2025<br>In ¦ 2025<br>Out ¦ 2024<br>In ¦ 2024<br>Out");
}

#[test]
fn a_table_whose_values_fit_no_column_is_aligned_text() {
    let regular = table(&[72.0, 200.0, 240.0, 280.0], 700.0, &["Boat|May|June|July", "Tern|12|33|40", "Skua|86|91|17"]);
    let document = read(drawn(&(regular + &table(&[72.0, 203.0, 280.0], 658.0, &["Total|1,234,567.89|57"])))).unwrap();
    assert!(rows(&document).is_empty() && rendered(&document).contains("<pre>"), "{}", document.body);
    let column = |value: &str| document.body.lines().find_map(|line| line.find(value)).unwrap();
    assert_eq!([column("33"), column("91")], [column("June"); 2], "{}", document.body);
}

#[test]
fn a_table_that_continues_on_the_next_page_gets_its_header_and_no_value_becomes_one() {
    let xs = [72.0, 200.0, 260.0];
    let rest = table(&xs, 700.0, &["Petrel|31|29", "Fulmar|70|22", "Gannet|15|16"]);
    let start = table(&xs, 200.0, &["Boat|May|June", "Tern|12|33", "Skua|86|91"]);
    assert_eq!(rows_of(&rest)[..2], [" ¦  ¦ ", "Petrel ¦ 31 ¦ 29"]);
    let both = rows(&read(pages(standard_font("Helvetica"), &[start, rest])).unwrap());
    assert_eq!(both[3..5], ["Boat ¦ May ¦ June", "Petrel ¦ 31 ¦ 29"]);
}

#[test]
fn a_sideways_table_is_read_upright() {
    let cells = table(&[72.0, 200.0, 260.0], 500.0, &["Boat|May|June", "Tern|12|33", "Skua|86|91"]);
    let turned = format!("0 1 -1 0 595 0 cm {cells}");
    for rotation in [0, 90] {
        let file = pages_with(
            standard_font("Helvetica"),
            std::slice::from_ref(&turned),
            &dictionary! { "Rotate" => rotation },
        );
        assert_eq!(rows(&read(file).unwrap()), ["Boat ¦ May ¦ June", "Tern ¦ 12 ¦ 33", "Skua ¦ 86 ¦ 91"]);
    }
}

#[test]
fn dot_leaders_are_not_part_of_a_cell() {
    let cells = table(
        &[72.0, 200.0],
        700.0,
        &["Item|Cost", "Rope ..............................|12.50", "Tar ................................|9.75"],
    );
    assert_eq!(rows_of(&cells), ["Item ¦ Cost", "Rope ¦ 12.50", "Tar ¦ 9.75"]);
}

#[test]
fn a_decimal_point_after_a_leader_stays() {
    assert_shows(&read(drawn(&text(72.0, 700.0, "Share of the catch ............ .75"))).unwrap(), &["catch .75"]);
}

#[test]
fn a_typewritten_table_has_its_dashes_for_rules() {
    let lines =
        ["Size      10-19   20-29", "-----------------------", "Tern        412      96", "Skua         18      75"];
    let content: String = lines.iter().map(|line| format!("({line}) Tj 0 -12 Td ")).collect();
    let document = read(pages(standard_font("Courier"), &[format!("BT /F 10 Tf 72 700 Td {content} ET")])).unwrap();
    assert_eq!(rows(&document), ["Size ¦ 10-19 ¦ 20-29", "Tern ¦ 412 ¦ 96", "Skua ¦ 18 ¦ 75"]);
}

#[test]
fn a_raised_digit_is_not_joined_to_the_number_before_it() {
    let content = text(72.0, 700.0, "A fine of 450") + "BT /H 6 Tf 128.2 704 Td (12) Tj ET";
    assert_shows(&read(drawn(&content)).unwrap(), &["450<sup>12</sup>"]);
}
