MATCH (e:Event {scene: $scene})
RETURN DISTINCT e.category AS category
