// What is on or in a $place, counting the apple in the bowl on it?
MATCH (o:Object)-[:STANDING_ON|SITTING_ON|LYING_ON|SUPPORTED_BY|INSIDE*1..4]->
      (:Object {scene: $scene, category: $place})
RETURN o.category AS category, count(DISTINCT o) AS n ORDER BY category
