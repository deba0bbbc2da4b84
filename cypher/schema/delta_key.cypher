CREATE CONSTRAINT scenemem_delta IF NOT EXISTS FOR (d:SceneMemDelta) REQUIRE (d.scene, d.revision) IS UNIQUE
