// The first statement of every commit, and the only one of most: the statements for each kind of change are
// put in before its RETURN, as subqueries. Raising the revision takes the scene's lock. If another writer
// was first, the revision is put back, nothing else is done and no row comes back.
MATCH (s:SceneMemScene {name: $scene})
SET s.revision = s.revision + $count
WITH s, s.revision = $revision AND s.clearing IS NULL AS is_next
SET s.revision = s.revision - CASE WHEN is_next THEN 0 ELSE $count END
WITH s, is_next WHERE is_next
SET s += $properties
WITH s
CALL {
  UNWIND $batch.deltas AS row
  CREATE (:SceneMemDelta {scene: $scene, revision: row.revision, commit: $commit, data: row.data})
}
RETURN s.folded AS folded, s.pruned AS pruned
