MATCH (n:SceneMemRecord {scene: $scene})
WHERE n.key IS NOT NULL
WITH n LIMIT $limit
DETACH DELETE n
RETURN count(*) AS deleted
