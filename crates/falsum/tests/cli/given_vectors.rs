//! `falsum retrieve --doc-embeddings --query-embeddings`, against NumPy.

use crate::support::Scratch;

/// The numbers are exact in half precision, and rows 5 to 44 are copies, so that the cut falls in a tie.
const FILES: &str = "
import numpy as np, pyarrow as pa, pyarrow.parquet as pq
rng = np.random.default_rng(18)
docs, queries = (rng.normal(size=(rows, 20)).astype('f2').astype('f4') for rows in (1500, 101))
docs[5:45] = queries[0]
ids, qids = [f'd{n}' for n in rng.permutation(1500)], [f'q{n}' for n in range(101)]
def parquet(name, matrix, ids, kind=None):
    lists = pa.FixedSizeListArray.from_arrays(pa.array(matrix.ravel()), 20)
    pq.write_table(pa.table({'id': ids, 'embedding': lists.cast(kind or lists.type)}), name, row_group_size=700)
";

/// Checks each run's scores and documents against the whole matrix in f64.
const ORACLE: &str = "
import json
d, q = docs.astype('f8'), queries.astype('f8')
unit = lambda rows: rows / np.linalg.norm(rows, axis=1, keepdims=True)
apart = q[:, None] - d[None]
exact = {'cosine': unit(q) @ unit(d).T, 'dot': q @ d.T, 'euclidean': -np.linalg.norm(apart, axis=2), 'manhattan': -abs(apart).sum(axis=2)}
for name, scores in exact.items():
    run = json.load(open(name + '.json'))
    for qid, row in zip(qids, scores.round(9)):
        best = sorted(zip(row, ids), reverse=True)[:10]
        assert set(run[qid]) == {id for _, id in best}, (name, qid)
        assert all(abs(run[qid][id] - score) < (1e-4 if score else 1e-2) for score, id in best), (name, qid)
print('equal')
";

fn files(more: &str) -> Option<Scratch> {
    let scratch = Scratch::new();
    let usual = "np.save('docs.npy', docs); np.save('queries.npy', queries)\n\
                 parquet('docs.parquet', docs, ids); parquet('queries.parquet', queries, qids)\n\
                 open('docs.txt', 'w').write('\\n'.join(ids)); open('queries.txt', 'w').write('\\r\\n'.join(qids) + '\\r\\n')\n\
                 open('corpus.csv', 'w').write('id,text\\n' + ''.join(f'{id},about {id}\\n' for id in ids))\n\
                 open('queries.csv', 'w').write('qid,query\\n' + ''.join(f'{id},about it\\n' for id in qids))";
    scratch.python(&format!("{FILES}{usual}\n{more}"))?;
    Some(scratch)
}

#[test]
fn every_similarity_finds_what_numpy_does_and_a_tie_goes_to_the_higher_id() {
    let Some(scratch) = files("") else { return };
    let search = "retrieve --doc-embeddings docs.parquet --query-embeddings queries.parquet -k 10 --json";
    assert!(
        scratch.run(&format!("{search} -o cosine.json")).exits(0).finding("similarity-assumed").is_some()
    );
    for name in ["dot", "euclidean", "manhattan"] {
        let ran = scratch.run(&format!("{search} --similarity {name} -o {name}.json"));
        assert_eq!(ran.exits(0).json()["findings"], serde_json::json!([]));
    }
    assert_eq!(scratch.python(&format!("{FILES}{ORACLE}")).unwrap().trim(), "equal");
}

#[test]
fn every_format_and_source_of_ids_gives_the_same_bytes() {
    let Some(scratch) = files(
        "np.save('half.npy', docs.astype('f2')); np.save('double.npy', docs.astype('f8'))\n\
         np.save('columns.npy', np.asfortranarray(docs))\n\
         parquet('half.parquet', docs.astype('f2'), ids)\n\
         parquet('turned.parquet', docs[::-1].astype('f8'), ids[::-1], pa.large_list(pa.float64()))",
    ) else {
        return;
    };
    let run = |documents: &str, queries: &str| {
        scratch
            .run(&format!(
                "retrieve --doc-embeddings {documents} --query-embeddings {queries} -k 10 -o out.run"
            ))
            .exits(0);
        scratch.read("out.run")
    };
    let expected = run("docs.parquet", "queries.parquet");
    for documents in [
        "docs.npy --doc-ids docs.txt --threads 1",
        "half.npy --corpus corpus.csv",
        "double.npy --doc-ids docs.txt",
        "columns.npy --doc-ids docs.txt",
        "half.parquet",
        "turned.parquet --corpus corpus.csv",
    ] {
        assert!(run(documents, "queries.npy --queries queries.csv") == expected, "{documents}");
    }
    assert!(run("docs.parquet", "queries.npy --query-ids queries.txt") == expected);

    let ran = scratch
        .run("retrieve --doc-embeddings docs.npy --query-embeddings queries.npy -k 1 -o out.run --json");
    assert!(ran.finding("rows-numbered").is_some() && scratch.read("out.run").starts_with("0 Q0 9 1 "));
}

#[test]
fn rows_and_ids_that_don_t_match_are_refused() {
    let Some(scratch) = files(
        "np.save('short.npy', docs[1:]); np.save('narrow.npy', docs[:, 1:]); np.save('flat.npy', docs[0])\n\
         np.save('whole.npy', docs.astype('i8')); np.save('none.npy', docs[:0]); np.savez('both.npz', docs)\n\
         open('cut.npy', 'wb').write(open('docs.npy', 'rb').read()[:-4])\n\
         parquet('twice.parquet', docs, ids[:-1] + ids[:1]); parquet('other.parquet', docs, ['x'] + ids[1:])\n\
         parquet('more.parquet', np.vstack([docs, docs[:1]]), ids + ['x']); parquet('few.parquet', queries[1:], qids[1:])\n\
         rows = docs.tolist()\n\
         pq.write_table(pa.table({'id': ids, 'v': rows[:800] + [rows[0][1:]] + rows[801:]}), 'ragged.parquet')\n\
         pq.write_table(pa.table({'id': ids, 'v': rows[:800] + [None] + rows[801:]}), 'null.parquet')\n\
         pq.write_table(pa.table({'uid': ids, 'v': rows}), 'unnamed.parquet')\n\
         docs[1200, 3] = np.nan; np.save('nan.npy', docs)",
    ) else {
        return;
    };
    let search = |words: &str| scratch.run(&format!("retrieve -o out.run {words}"));
    for (documents, fault) in [
        ("short.npy --corpus corpus.csv", "1499 vectors, and corpus.csv has 1500 rows"),
        ("short.npy --doc-ids docs.txt", "1499 vectors, and docs.txt has 1500 rows"),
        ("narrow.npy", "have 20 numbers"),
        ("flat.npy", "one row a vector"),
        ("whole.npy", "`<i8`"),
        ("none.npy", "no vector"),
        ("cut.npy", "needs 120000 bytes"),
        ("both.npz", "neither"),
        ("corpus.csv", "neither"),
        ("nan.npy", "row 1201"),
        ("twice.parquet", "rows 1 and 1500"),
        ("other.parquet --corpus corpus.csv", "lacks 1 id that corpus.csv has"),
        ("more.parquet --corpus corpus.csv", "lacks 1 id that more.parquet has"),
        ("ragged.parquet", "row 801 has 19 numbers"),
        ("null.parquet", "row 801"),
        ("unnamed.parquet", "--doc-column"),
        ("docs.npy --with hybrid", "--queries"),
        ("docs.npy --with bm25", "no embeddings"),
    ] {
        search(&format!("--query-embeddings queries.npy --doc-embeddings {documents}")).is_refused(&[fault]);
    }
    search("--doc-embeddings docs.npy --query-embeddings few.parquet --queries queries.csv")
        .is_refused(&["`q0`"]);
    search("--doc-embeddings docs.npy --query-embeddings docs.npy --queries queries.csv")
        .is_refused(&["101 rows"]);
    search("--doc-embeddings docs.npy").is_refused(&["--query-embeddings"]);
    search("--with bm25 --corpus docs.npy --queries queries.csv").is_refused(&["NumPy array"]);
    assert!(!scratch.path("out.run").exists());
    let ran = scratch.run("retrieve --doc-embeddings docs.npy --query-embeddings queries.npy -o docs.npy");
    ran.is_refused(&["docs.npy"]);
}

#[test]
fn what_embed_writes_ranks_as_the_model_itself_does() {
    let scratch = Scratch::new();
    // These ids are the rows' numbers in another order, and `embed` doesn't take `pid` for an id.
    scratch.write(
        "corpus.csv",
        "pid,text\n2,The moon raises the tides.\n0,Yeast raises the dough.\n1,Prices fell in May.\n",
    );
    scratch.write("golden.csv", "query,relevant\nbaking bread,0\nbaking bread,1\nthe sea's level,2\n");
    let documents = |flags: &str| {
        let ran =
            scratch.run(&format!("retrieve --corpus corpus.csv --queries golden.csv -o out.csv {flags}"));
        let ranked = |row: &str| row.rsplit_once(',').unwrap().0.to_owned();
        (!ran.was_blocked())
            .then(|| ran.exits(0))
            .map(|_| scratch.read("out.csv").lines().map(ranked).collect::<Vec<_>>())
    };
    let Some(expected) = documents("--with dense") else { return };
    for format in ["npy", "parquet"] {
        scratch.run(&format!("embed corpus.csv --text text -o docs.{format}")).exits(0);
        scratch.run(&format!("embed golden.csv --text query -o queries.{format}")).exits(0);
        let given = format!("--doc-embeddings docs.{format} --query-embeddings queries.{format}");
        assert_eq!(documents(&given).unwrap(), expected);
        assert_eq!(
            documents(&format!("{given} --with hybrid --rerank -k 2")),
            documents("--with hybrid --rerank -k 2")
        );
    }
}
