//! `falsum cache`.

use falsum_commands::cache::Report;

use crate::{Cell, Document, Table, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new("Cache");
        if let Some(freed) = self.freed_bytes {
            document.paragraph(format!("Cleared, which freed {}.", size(freed)));
        }
        if !self.holdings.is_empty() {
            let mut table = Table::new(["kind", "model", "items", "size"]);
            for holding in &self.holdings {
                let (kind, model) = (Cell::text(&holding.kind), Cell::text(&holding.model));
                table.row([
                    kind,
                    model,
                    Cell::count(holding.items as usize),
                    Cell::text(size(holding.bytes)),
                ]);
            }
            document.table(table);
        }
        let (file, taken, limit) = (self.file.display(), size(self.bytes), size(self.limit_bytes));
        document
            .answer(Tone::Plain, format!("{file} takes {taken}, and may take {limit} (FALSUM_CACHE_LIMIT)."));
        if self.old_bytes > 0 {
            document.paragraph(format!(
                "An earlier version left {} that nothing reads now. `falsum cache clear` removes that too.",
                size(self.old_bytes)
            ));
        }
        document
    }
}

fn size(bytes: u64) -> String {
    let unit = [("GB", 1e9), ("MB", 1e6), ("kB", 1e3)].into_iter().find(|(_, unit)| bytes as f64 >= *unit);
    unit.map_or(format!("{bytes} B"), |(name, unit)| format!("{:.1} {name}", bytes as f64 / unit))
}
