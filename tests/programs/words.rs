use std::collections::BTreeMap;

mod tally {
    #[inline(never)]
    pub fn count<T: Ord>(items: impl Iterator<Item = T>) -> usize {
        let mut seen = super::BTreeMap::new();
        for item in items {
            *seen.entry(item).or_insert(0u32) += 1;
        }
        seen.len()
    }
}

fn main() {
    let words = (0..1_500_000u64).map(|i| (i * 7919 % 10007).to_string());
    println!("{}", tally::count(words));
}
