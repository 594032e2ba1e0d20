//! Reading all of a page: virtual lists, endless scrolling and "load more" controls.

use std::time::Duration;

use hermes_fetch::browser::{Browsers, Expansion, Snapshot, TabOptions};
use hermes_test_support::Site;
use hermes_test_support::pages::article;

use super::{read, text, with_browsers};

/// Returns the snapshots before and after the expansion, and how it ended.
async fn expand(browsers: &Browsers, url: &str, seconds: u64) -> (Snapshot, Expansion, Snapshot) {
    let tab = browsers.open(TabOptions::default()).await.unwrap();
    let before = read(&tab, url).await.unwrap();
    let ended = tab.expand(Duration::from_secs(seconds)).await.unwrap();
    (before, ended, tab.snapshot().await.unwrap())
}

fn bins(snapshot: &Snapshot) -> Vec<usize> {
    text(snapshot).split("Bin ").skip(1).map(|rest| rest.split(' ').next().unwrap().parse().unwrap()).collect()
}

/// A list whose `more()` adds ten rows from the server, and calls `done()` after the last.
fn register(site: &Site, total: usize, row_height: usize, controls: &str) -> String {
    site.serve("/rows", "ok");
    article(&format!(
        "<ul id=list></ul><script>let busy, done = () => {{}};
         const add = () => {{ for (let n = 0; n < 10; n++) list.insertAdjacentHTML('beforeend', `<li style='height: {row_height}px'>Bin ${{list.children.length}} was weighed.</li>`) }};
         async function more() {{
           if (busy) return;
           busy = true; await (await fetch('/rows')).text(); add(); busy = false;
           if (list.children.length >= {total}) done();
         }}
         add()</script>{controls}"
    ))
}

const ON_SCROLL: &str = "<script>onscroll = () => scrollY + innerHeight > list.offsetTop + list.offsetHeight - 300 && more(); done = () => onscroll = null</script>";

#[tokio::test]
async fn rows_of_virtual_lists_are_gathered_in_order_and_once() {
    let site = Site::start();
    let pane = "<div id=pane style='height: 400px; overflow: auto'>";
    let pages = [
        // A pool of elements that are moved and rewritten. One is parked out of sight.
        format!(
            "{pane}<div id=rows style='position: relative; height: 3000px'></div></div><script>
             const pool = Array.from({{ length: 20 }}, () => rows.appendChild(document.createElement('div')));
             Object.assign(rows.appendChild(document.createElement('div')), {{ textContent: 'Bin 999 is unused.', style: 'position: absolute; top: -9999px' }});
             (pane.onscroll = () => {{
               const first = Math.min(Math.floor(pane.scrollTop / 25), 100);
               for (let n = first; n < first + 20; n++) Object.assign(pool[n % 20], {{ textContent: `Bin ${{n}} is full.`, style: `position: absolute; height: 25px; top: ${{25 * n}}px` }});
             }})()</script>"
        ),
        // A table with spacer rows, which is rendered again after a delay.
        format!(
            "{pane}<table style='border-spacing: 0'><tbody id=rows></table></div><script>
             const draw = () => {{
               const first = Math.min(Math.floor(pane.scrollTop / 30), 100), space = count => `<tr style='height: ${{30 * count}}px'></tr>`;
               rows.innerHTML = space(first) + Array.from({{ length: 20 }}, (_, n) => `<tr style='height: 30px'><td>Bin ${{first + n}} is full.</tr>`).join('') + space(100 - first);
             }};
             pane.addEventListener('scroll', () => setTimeout(draw, 60)); draw()</script>"
        ),
        // A list that the window scrolls, with padding for the missing rows.
        "<div id=rows></div><script>(onscroll = () => {
           const first = Math.max(0, Math.min(Math.floor((scrollY - rows.offsetTop) / 80), 100));
           rows.style = `padding-top: ${80 * first}px; padding-bottom: ${80 * (100 - first)}px`;
           rows.innerHTML = Array.from({ length: 20 }, (_, n) => `<div style='height: 80px'>Bin ${first + n} is full.</div>`).join('');
         })(); document.documentElement.style.overflowAnchor = 'none'</script>"
            .into(),
    ];
    with_browsers(async |browsers| {
        for (number, page) in pages.iter().enumerate() {
            site.serve("/", article(page));
            let (before, ended, after) = expand(browsers, &site.url("/"), 60).await;
            assert_eq!((bins(&before), before.observed.has_more), ((0..20).collect(), true), "list {number}");
            assert_eq!(bins(&after), (0..120).collect::<Vec<_>>(), "list {number}");
            assert_eq!((ended, after.observed.has_more), (Expansion::Complete, false), "list {number}");
        }
    })
    .await;
}

#[tokio::test]
async fn page_is_scrolled_to_its_end_or_until_the_time_runs_out() {
    let site = Site::start();
    site.serve("/long", register(&site, 80, 250, ON_SCROLL))
        .serve("/endless", register(&site, 1 << 30, 250, ON_SCROLL))
        .serve("/spacer", article("<div style='height: 20000px'></div><script>onscroll = () => {}</script>"));
    with_browsers(async |browsers| {
        let (before, ended, after) = expand(browsers, &site.url("/long"), 60).await;
        assert!(before.observed.has_more && !after.observed.has_more);
        assert_eq!((ended, bins(&after)), (Expansion::Complete, (0..80).collect()));
        assert_eq!(expand(browsers, &site.url("/endless"), 2).await.1, Expansion::OutOfTime);
        assert!(!expand(browsers, &site.url("/spacer"), 60).await.0.observed.has_more);
    })
    .await;
}

#[tokio::test]
async fn pane_that_loads_on_scroll_is_reported_and_expanded() {
    let site = Site::start();
    let pane = "<style>#list { height: 300px; overflow: auto }</style>
        <script>list.onscroll = () => list.scrollTop + 350 > list.scrollHeight && more(); done = () => list.onscroll = null</script>";
    site.serve("/", register(&site, 90, 50, pane));
    with_browsers(async |browsers| {
        let (before, ended, after) = expand(browsers, &site.url("/"), 60).await;
        assert!(before.observed.has_more && !after.observed.has_more, "{:?}", bins(&before));
        assert_eq!((ended, bins(&after)), (Expansion::Complete, (0..90).collect()));
    })
    .await;
}

#[tokio::test]
async fn only_controls_that_show_more_are_pressed() {
    let site = Site::start();
    let effect = "fetch('/effect')";
    let controls = format!(
        r#"<button onclick="{effect}">Delete more</button><button onclick="{effect}">Load the van</button>
        <form action=/effect><button>Show more</button></form><a href=/effect>Show more</a>
        <button onclick="location = '/effect'">See more</button><button hidden onclick="{effect}">Load more</button>
        <p><span id=rest hidden>The rest of the note tells how the pears were saved.</span> <button onclick="rest.hidden = !rest.hidden">Read more</button></p>
        <p><span style="cursor: pointer" id=fold>展开全文 ▾</span></p>
        <a href="?page=2" id=next>Load 10 more bins</a>
        <script>next.onclick = more; done = () => next.remove();
          fold.addEventListener('click', () => fold.replaceWith('苹果在霜降之前全部采摘完毕。'))</script>"#
    );
    site.serve("/", register(&site, 40, 20, &controls))
        .serve("/stuck", register(&site, 40, 20, "<button>Load more</button>"))
        .serve("/router", article(r#"<button onclick="history.pushState(0, '', '/other'); document.body.innerHTML = '<h1>Other</h1>'">Read more</button>"#));
    with_browsers(async |browsers| {
        let (_, ended, after) = expand(browsers, &site.url("/"), 90).await;
        assert_eq!((ended, bins(&after)), (Expansion::Complete, (0..40).collect()));
        assert!(super::html(&after).contains(r#"<span id="rest">"#) && text(&after).contains("采摘完毕"));
        assert_eq!((site.hits("/effect"), site.hits("/")), (0, 1));
        assert_eq!(expand(browsers, &site.url("/stuck"), 60).await.1, Expansion::Stuck);
        assert_eq!(expand(browsers, &site.url("/router"), 60).await.1, Expansion::LeftPage);
    })
    .await;
}

#[tokio::test]
async fn control_that_adds_one_short_row_is_pressed_to_the_end() {
    let site = Site::start();
    let page = "<ul id=list><li>Bin 0 ok</li></ul><button id=more>Show more</button><script>more.onclick = () => {
        list.insertAdjacentHTML('beforeend', `<li>Bin ${list.children.length} ok</li>`);
        if (list.children.length == 4) more.remove();
      }</script>";
    site.serve("/", article(page));
    with_browsers(async |browsers| {
        let (_, ended, after) = expand(browsers, &site.url("/"), 60).await;
        assert_eq!((ended, bins(&after)), (Expansion::Complete, vec![0, 1, 2, 3]));
    })
    .await;
}
