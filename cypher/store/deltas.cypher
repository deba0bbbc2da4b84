UNWIND range($first, $last) AS revision
MATCH (d:SceneMemDelta {scene: $scene, revision: revision})
WHERE d.data IS NOT NULL
RETURN d.revision AS revision, d.data AS data
