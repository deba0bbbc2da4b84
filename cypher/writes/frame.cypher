// The first statement of every commit, and the only one of most. Raising the revision takes the scene's
// lock. No row comes back if another writer was first, and the caller then rolls back.
MATCH (s:SceneMemScene {name: $scene})
SET s.revision = s.revision + 1
WITH s WHERE s.revision = $revision AND s.clearing IS NULL
SET s += $properties
CREATE (:SceneMemDelta {scene: $scene, revision: $revision, commit: $commit, data: $delta})
WITH s
CALL {
  UNWIND $updates AS row
  MATCH (n:SceneMem {scene: $scene, id: row.id})
  SET n += row.properties
}
RETURN s.folded AS folded, s.pruned AS pruned
