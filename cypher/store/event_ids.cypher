MATCH (n:SceneMem:Event {scene: $scene})
WHERE n.id IS NOT NULL
RETURN collect(n.id) AS ids
