// The first statement of every commit, and the only one of most: the statements for each kind of change are
// put in before its RETURN, as subqueries. Raising the revision takes the scene's lock. No row comes back if
// another writer was first, and the caller then rolls back.
MATCH (s:SceneMemScene {name: $scene})
SET s.revision = s.revision + $count
WITH s WHERE s.revision = $revision AND s.clearing IS NULL
SET s += $properties
WITH s
CALL {
  UNWIND $batch.deltas AS row
  CREATE (:SceneMemDelta {scene: $scene, revision: row.revision, commit: $commit, data: row.data})
}
RETURN s.folded AS folded, s.pruned AS pruned
