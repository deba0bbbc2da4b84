MATCH (r:SceneMemRecord {scene: $scene})
WHERE r.key IS NOT NULL
RETURN r.key AS key, r.data AS data
