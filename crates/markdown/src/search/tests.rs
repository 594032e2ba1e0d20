use super::*;

const FRONT: &str = "---\nuntrusted_external_content: true\ntitle: \"Zeppelin\"\n---\n\n";
const FILLER: &str =
    "Boats come in with the morning tide and unload along the quay, where gulls wait on the bollards.\n\n";

/// Forty chapters, with `needle` in the middle of the seventeenth.
fn manual(needle: &str) -> String {
    let chapter = |n| {
        let needle = if n == 17 { needle } else { "Nothing else." };
        format!("## Chapter {n}\n\n{}{needle}\n\n{}", FILLER.repeat(8), FILLER.repeat(8))
    };
    format!("{FRONT}# Manual ⚓\n\n{}", (1..=40).map(chapter).collect::<String>())
}

fn span(document: &str, offset: usize, length: usize) -> &str {
    piece(document, offset, length, usize::MAX).text
}

fn ask(document: &str, query: &str) -> Answer {
    search(document, query, 2000, usize::MAX)
}

#[test]
fn pieces_concatenate_to_the_document_under_any_limits() {
    let document = "añ港🦀\n".repeat(9);
    for (max_chars, max_bytes) in [(0, 0), (1, 100), (7, 100), (100, 5), (100, 1), (45, 99), (usize::MAX, usize::MAX)] {
        let (mut joined, mut offset) = (String::new(), Some(0));
        while let Some(at) = offset {
            let piece = piece(&document, at, max_chars, max_bytes);
            let chars = piece.text.chars().count();
            assert!(chars == 1 || (chars <= max_chars && piece.text.len() <= max_bytes));
            joined.push_str(piece.text);
            offset = piece.next_offset;
        }
        assert_eq!(joined, document);
    }
    assert_eq!(piece(&document, usize::MAX, 5, 5), Piece { text: "", next_offset: None });
}

#[test]
fn an_opening_ends_after_a_block_and_never_on_a_heading_or_in_code() {
    let start = format!("{FRONT}{}", FILLER.repeat(4));
    for tail in [
        "## Next\n\nA paragraph that is too long to fit.\n",
        "```\none\n\ntwo\n\nthree and four\n```\n",
        "| a |\n|---|\n| a row that is too long |\n",
    ] {
        let document = format!("{start}{tail}");
        assert_eq!(
            opening(&document, start.len() + 16, usize::MAX),
            Piece { text: &start, next_offset: Some(start.len()) }
        );
    }
    assert_eq!(opening(&start, 5000, 5000).next_offset, None);
}

#[test]
fn an_opening_cuts_one_huge_block_at_a_sentence() {
    let document = format!("{FRONT}{}", "潮水涨了。".repeat(1000));
    let opening = opening(&document, 1000, 2000);
    assert!(opening.text.ends_with('。') && (1900..=2000).contains(&opening.text.len()));
}

#[test]
fn an_outline_spans_sections_and_ignores_headings_in_code_and_quotes() {
    let document = format!(
        "{FRONT}---\nlayout: post\n---\n# 港\n\n## [Fees](https://a.test/) `2025`\n\n```\n# comment\n```\n\n### North\n\n> # Quoted\n\nTides\n-----\nend"
    );
    let sections = outline(&document, 80);
    let seen: Vec<_> = sections.iter().map(|section| (section.level, section.heading.as_str())).collect();
    assert_eq!(seen, [(1, "港"), (2, "Fees 2025"), (3, "North"), (2, "Tides")]);
    let fees = span(&document, sections[1].offset, sections[1].length);
    assert!(fees.starts_with("## [Fees]") && fees.ends_with("Quoted\n\n"));
    assert_eq!(sections[0].offset + sections[0].length, document.chars().count());
}

#[test]
fn a_long_outline_loses_its_deepest_level_or_is_sampled() {
    let deep = outline(&"## Part\n\n### A\n\n### B\n\n".repeat(30), 80);
    assert!(deep.len() == 30 && deep.iter().all(|section| section.level == 2));
    let flat = outline(&format!("# Title\n\n{}", (0..300).map(|n| format!("## {n}\n\n")).collect::<String>()), 80);
    assert_eq!((flat.len(), flat[1].heading.as_str()), (80, "0"));
    assert!(flat[79].heading.parse::<u32>().unwrap() > 290);
}

#[test]
fn a_question_finds_its_answer_however_it_is_inflected() {
    for (needle, query) in [
        ("Refunds are paid within nineteen days.", "when is a refund paid?"),
        ("We paid the pilots.", "who pays"),
        ("Set `maxRetryCount` to 3.", "retries"),
        ("The café opens at six.", "CAFE"),
        ("Mooring is £12 a night.", "what does it cost?"),
        ("退货的运费由卖方承担，七天内办理。", "退货运费谁出"),
        ("返品の送料は販売者が負担します。", "返品するときの送料はだれが払いますか"),
        ("반품 배송비는 판매자가 부담합니다.", "배송비"),
        ("支持ＵＳＢ接口。", "usb"),
    ] {
        let document = manual(needle);
        let answer = ask(&document, query);
        assert!(
            answer.excerpt.starts_with("# Manual ⚓\n\n## Chapter 17\n\n") && answer.excerpt.contains(needle),
            "{query}"
        );
        let [passage] = &answer.passages[..] else { panic!("{query}: {:?}", answer.passages) };
        assert_eq!(passage.heading, "Chapter 17");
        assert!(answer.excerpt.contains(span(&document, passage.offset, passage.length).trim_end()));
    }
}

#[test]
fn front_matter_urls_function_words_and_stray_characters_match_nothing() {
    let document = manual("See [the list](https://a.test/airship). 飞鱼在林间。");
    for query in ["zeppelin", "what is the airship", "齐柏林飞艇", "", "?!"] {
        assert_eq!(ask(&document, query), Answer::default(), "{query}");
    }
}

#[test]
fn a_match_in_a_heading_returns_the_text_under_it() {
    let answer = ask(&manual("### Warranty\n\nTwo years.\n\n### Bare headline\n\n### Other"), "warranty headline");
    assert!(answer.excerpt.contains("### Warranty\n\nTwo years.") && answer.excerpt.contains("### Bare headline"));
}

#[test]
fn rows_come_whole_and_under_their_header() {
    let rows: String = (0..500).map(|n| format!("| berth{n} | {} |\n", n * 3)).collect();
    let answer = ask(&manual(&format!("| Berth | Fee |\n|---|---|\n{rows}")), "berth90 berth400");
    assert_eq!(answer.excerpt.matches("| Berth | Fee |\n|---|---|\n| berth").count(), 2);
    assert!(answer.excerpt.contains("| berth400 | 1200 |\n") && answer.excerpt.contains("| berth90 | 270 |\n"));
}

#[test]
fn code_is_returned_whole_or_replaced_by_a_note() {
    let code = format!("```rust\n{}weigh_anchor();\n```", "let x = 1;\n\n".repeat(100));
    let document = manual(&code);
    assert!(ask(&document, "anchor").excerpt.contains(&code));
    let tight = search(&document, "anchor", 600, usize::MAX);
    assert!(tight.excerpt.contains("A code block of 1227 characters") && !tight.excerpt.contains("```"));
    assert!(tight.passages.iter().any(|passage| span(&document, passage.offset, passage.length).trim_end() == code));
}

#[test]
fn a_passage_of_a_pdf_names_its_page() {
    let document =
        format!("<!-- Page 1 -->\n\n{FILLER}<!-- Page 2 -->\n\n{}The catch was 412 crates.\n", FILLER.repeat(20));
    let excerpt = ask(&document, "catch").excerpt;
    assert!(excerpt.starts_with("<!-- Page 2 -->\n\nBoats") && excerpt.contains("412 crates"), "{excerpt}");
}

#[test]
fn a_document_of_one_long_line_is_searched() {
    let records: String = (0..5000).map(|n| format!(r#"{{"id":{n},"name":"boat{n}"}},"#)).collect();
    assert!(ask(&records, "boat4321").excerpt.contains(r#"{"id":4321,"name":"boat4321"}"#));
}

#[test]
fn random_documents_never_exceed_a_budget() {
    let parts = [
        "# tide\n",
        "## 港口 tide\n",
        "\n",
        "\n\n\n\n\n\n\n\n",
        "### `tide(港口)`\n",
        "- tide\n",
        "  - 港口\n",
        "> ",
        "```\n",
        "| tide | b |\n",
        "|---|---|\n",
        "tide. ",
        "港口。",
        "    ",
        "\r\n",
        "\r",
        "<!-- Page 3 -->\n",
        "---\n",
        FILLER,
    ];
    let mut seed = 7u64;
    let mut random = |below: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % below
    };
    for _ in 0..1500 {
        let document: String = (0..random(60)).map(|_| parts[random(parts.len())]).collect();
        let (max_chars, max_bytes, total) = (random(600), random(900), document.chars().count());
        let answer = search(&document, "tide 港口", max_chars, max_bytes);
        assert!(answer.excerpt.chars().count() <= max_chars && answer.excerpt.len() <= max_bytes, "{document:?}");
        assert!(answer.passages.windows(2).all(|pair| pair[0].offset + pair[0].length <= pair[1].offset));
        assert!(outline(&document, 80).iter().all(|section| section.offset + section.length <= total));
        let opening = opening(&document, max_chars + 1, max_bytes + 4);
        assert!(document.starts_with(opening.text) && opening.next_offset != Some(0));
    }
}

#[test]
fn an_opening_has_all_of_the_front_matter_or_none() {
    let document = manual("");
    for max_chars in 0..FRONT.len() + 40 {
        let Piece { text, next_offset } = opening(&document, max_chars, usize::MAX);
        assert_eq!(text.matches("---\n").count(), if max_chars < FRONT.len() - 1 { 0 } else { 2 }, "{text}");
        assert_eq!(next_offset, Some(text.chars().count()));
    }
}

#[test]
fn an_opening_keeps_the_price_when_the_variants_do_not_fit() {
    let start = "---\ntitle: \"Skiff\"\nproduct:\n  price: \"12\"\n";
    let document = format!("{start}  variants:\n{}---\n\n{FILLER}", "    - name: \"Long\"\n".repeat(50));
    assert_eq!(opening(&document, 300, usize::MAX), Piece { text: start, next_offset: Some(start.len()) });
}

#[test]
fn no_cut_falls_within_a_number() {
    for (words, number) in [
        ("the refund for the berth is ", "1 234 567,89 €"),
        ("the refund for the berth is ", "-250 mg"),
        ("退款的金额按照合同应为", "-12,345.678元"),
        ("退款的金额按照合同应为", "三千五百万元"),
        ("refund=", "98765432109876543210.5;"),
    ] {
        let document = format!("{FRONT}{}", format!("{words}{number}").repeat(60));
        let rest =
            |text: &str| text.replace(number, "").replace(number.trim_end_matches([' ', '€', 'm', 'g', ';']), "");
        let is_whole = |text: &str| !rest(text).contains(|c: char| c.is_numeric() || "三千五百万".contains(c));
        for max_chars in (100..700).step_by(7) {
            let found = search(&document, "refund 退款", max_chars, usize::MAX).excerpt;
            assert!(!found.is_empty() && is_whole(&found), "{found}");
            let start = opening(&document, max_chars, usize::MAX).text;
            assert!(is_whole(start), "{start}");
        }
    }
    let list = format!("{FRONT}{}", "1234.5,".repeat(500));
    assert!((500..520).all(|max_chars| opening(&list, max_chars, usize::MAX).text.ends_with("1234.5,")));
}

fn reference() -> String {
    let entry = |name: &str, text: &str| format!("### `quay.{name}(berth_id, **options)`\n\n{text}");
    let others = |numbers: std::ops::Range<u32>| -> String {
        numbers.map(|n| entry(&format!("weigh_{n}"), "Weighs a crate now, at any tide. See `tide_now`.\n\n")).collect()
    };
    let text = format!("Returns the height.\n\n{}#### Notes\n\n> Deprecated since 3.1.\n\n", FILLER.repeat(10));
    format!("{FRONT}# quay\n\n{}{}{}{}", others(0..20), entry("tide_at", ""), entry("tide_now", &text), others(20..40))
}

#[test]
fn an_api_entry_is_returned_whole_if_it_fits() {
    for query in ["tide_now", "what does quay.tide_now() do?", "deprecated", "tide_at"] {
        let excerpt = search(&reference(), query, 1400, usize::MAX).excerpt;
        for part in ["`quay.tide_at(", "`quay.tide_now(", "Returns the height.", "Deprecated since 3.1."] {
            assert_eq!(excerpt.matches(part).count(), 1, "{query}: {excerpt}");
        }
    }
}

#[test]
fn a_note_is_never_returned_without_the_name_of_its_entry() {
    let document = reference();
    for max_chars in 10..600 {
        let excerpt = search(&document, "deprecated", max_chars, usize::MAX).excerpt;
        assert!(!excerpt.contains("Deprecated") || excerpt.contains("tide_now("), "{excerpt}");
        assert!(max_chars < 100 || excerpt.contains("Deprecated"), "{max_chars}: {excerpt}");
    }
    assert_eq!(search(&document, "deprecated", 300, 300).passages[0].heading, "quay.tide_now(berth_id, **options)");
}

#[test]
fn several_documents_share_one_budget_by_score() {
    let answers = |count| -> String {
        (0..count).map(|n| format!("## Rule {n}\n\nA refund is paid for crate {n}.\n\n")).collect()
    };
    let documents = [manual(&answers(12)), manual("No answer."), manual(&answers(1)), manual("One refund.")];
    let documents: Vec<&str> = documents.iter().map(String::as_str).collect();
    let found = search_all(&documents, "refund paid for a crate", 1300, usize::MAX);
    assert!(found.iter().map(|answer| answer.excerpt.chars().count()).sum::<usize>() <= 1300);
    assert!(found[0].excerpt.matches("A refund is paid").count() >= 11, "{}", found[0].excerpt);
    assert_eq!(found[1], Answer::default());
    let tight = search_all(&documents, "refund paid for a crate", 200, usize::MAX);
    assert!(tight[2].has_matches && tight[2].passages.is_empty());
}

#[test]
fn an_outline_is_thinned_to_a_size() {
    let document = manual("");
    for max_chars in [0, 100, 500, 2000] {
        let sections = outline_within(&document, 80, max_chars);
        let size = serde_json::to_string(&sections).unwrap().chars().count();
        assert!(size <= max_chars.max(2) && size + 130 > max_chars, "{size} for {max_chars}");
    }
    assert_eq!(outline_within(&document, 80, usize::MAX), outline(&document, 80));
}

#[test]
fn a_fragment_names_a_section_an_element_a_slug_or_a_page() {
    let body =
        "# 港\n\n## Fees\n\nOne.\n\nTwo.\n\n### North\n\nThree.\n\n## Tide tables!\n\n<!-- Page 2 -->\n\nFour.\n";
    let document = format!("{FRONT}{body}");
    let bytes = |text: &str| body.find(text).map(|at| at..at + text.len()).unwrap();
    let before_fees = bytes("\n\n## Fees").start;
    let anchors = [
        ("fees", bytes("## Fees")),
        ("empty", before_fees..before_fees),
        ("word", bytes("Two")),
        ("wrapper", bytes("## Fees\n\nOne.\n\n")),
        ("user-content-n", bytes("### North")),
    ];
    let fees = "## Fees\n\nOne.\n\nTwo.\n\n### North\n\nThree.";
    for (fragment, wanted) in [
        ("fees", Some(("Fees", fees))),
        ("empty", Some(("Fees", fees))),
        ("word", Some(("Fees", "Two."))),
        ("wrapper", Some(("Fees", "## Fees\n\nOne."))),
        ("n", Some(("North", "### North\n\nThree."))),
        ("tide-tables", Some(("Tide tables!", "## Tide tables!\n\n<!-- Page 2 -->\n\nFour."))),
        ("page=2", Some(("Tide tables!", "<!-- Page 2 -->\n\nFour."))),
        ("absent", None),
        ("", None),
    ] {
        let target = section(&document, anchors.iter().cloned(), fragment);
        let found = target.as_ref().map(|it| (it.heading.as_str(), span(&document, it.offset, it.length).trim_end()));
        assert_eq!(found, wanted, "{fragment}");
    }
}
