//! Moves nodes to where a browser shows them once the page has loaded: into the slots of declarative shadow roots,
//! and into the placeholders of React's streamed rendering.
//!
//! Hostile markup can move a node into its own subtree. The cycle is then cut off from the root, and never visited.

use foldhash::HashMap;

use super::sink::Tree;
use super::tag::Tag;

pub(super) fn apply(tree: &mut Tree) {
    let templates: Vec<u32> = (0..tree.nodes.len() as u32).filter(|&id| tree.node(id).tag == Tag::Template).collect();
    fill_placeholders(tree, &templates);
    let is_root = |&id: &u32| tree.attr(id, "shadowrootmode").or(tree.attr(id, "shadowroot")).is_some();
    let roots: Vec<u32> = templates.iter().copied().filter(is_root).collect();
    if !roots.is_empty() {
        attach_shadow_roots(tree, &roots);
    }
}

fn replace_with_children(tree: &mut Tree, target: u32, source: u32) {
    let parent = tree.node(target).parent;
    for child in tree.children(source).filter(|&child| child != target && child != parent).collect::<Vec<_>>() {
        tree.insert(child, parent, target);
    }
    tree.detach(target);
}

/// `<template id="B:1">` stands before a fallback and `<template id="P:1">` alone; `<div hidden id="S:1">` fills either.
fn fill_placeholders(tree: &mut Tree, templates: &[u32]) {
    let key = |tree: &Tree, node: u32, kinds: &[char]| {
        let (head, number) = tree.attr(node, "id")?.rsplit_once(':')?;
        Some(format!("{}:{number}", head.strip_suffix(kinds)?))
    };
    let placeholders: Vec<_> = templates.iter().filter_map(|&id| Some((id, key(tree, id, &['B', 'P'])?))).collect();
    if placeholders.is_empty() {
        return;
    }
    let mut segments: HashMap<String, u32> = (0..tree.nodes.len() as u32)
        .filter(|&id| matches!(tree.node(id).tag, Tag::Div | Tag::Table | Tag::Tbody | Tag::Tr))
        .filter_map(|id| Some((key(tree, id, &['S'])?, id)))
        .collect();
    for (placeholder, key) in placeholders {
        // A placeholder without a parent went with the fallback around it.
        let Some(segment) = segments.remove(&key).filter(|_| tree.node(placeholder).parent != 0) else { continue };
        if tree.attr(placeholder, "id").is_some_and(|id| id.contains("B:")) {
            remove_fallback(tree, placeholder);
        }
        replace_with_children(tree, placeholder, segment);
    }
}

fn remove_fallback(tree: &mut Tree, placeholder: u32) {
    let mut depth = 1;
    while depth > 0
        && let next @ 1.. = tree.node(placeholder).next
    {
        if tree.node(next).tag == Tag::Comment {
            depth += if tree.strings.get(tree.node(next).data) == "/$" { -1 } else { 1 };
        }
        tree.detach(next);
    }
}

fn attach_shadow_roots(tree: &mut Tree, roots: &[u32]) {
    // Parents are made before their children, so one pass finds each node's nearest template.
    let mut owner = vec![0; tree.nodes.len()];
    let scopes: HashMap<u32, u16> = roots.iter().map(|&root| (root, tree.new_scope())).collect();
    let mut slots: HashMap<(u32, String), u32> = HashMap::default();
    for id in 1..tree.nodes.len() as u32 {
        let parent = tree.node(id).parent;
        owner[id as usize] = if tree.node(parent).tag == Tag::Template { parent } else { owner[parent as usize] };
        tree.node_mut(id).scope = scopes.get(&owner[id as usize]).copied().unwrap_or(0);
        if tree.node(id).tag == Tag::Slot {
            slots.entry((owner[id as usize], tree.attr(id, "name").unwrap_or("").to_owned())).or_insert(id);
        }
    }
    let mut filled = vec![false; tree.nodes.len()];
    for &root in roots {
        let host = tree.node(root).parent;
        if host == 0 || std::mem::replace(&mut filled[host as usize], true) {
            continue;
        }
        for child in tree.children(host).filter(|&child| child != root).collect::<Vec<_>>() {
            tree.detach(child);
            let name = tree.attr(child, "slot").unwrap_or("").to_owned();
            let Some(&slot) = slots.get(&(root, name)).filter(|&&slot| slot != child) else { continue };
            if !std::mem::replace(&mut filled[slot as usize], true) {
                tree.remove_children(slot);
            }
            tree.insert(child, slot, 0);
        }
        replace_with_children(tree, root, root);
    }
}
