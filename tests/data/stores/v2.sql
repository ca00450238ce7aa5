PRAGMA application_id = 1835823715;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE cases (
  run TEXT NOT NULL REFERENCES runs (id),
  position INTEGER NOT NULL,
  complete INTEGER NOT NULL,
  outcome TEXT NOT NULL,
  PRIMARY KEY (run, position)
);
INSERT INTO "cases" VALUES('20261225-213805-c467',0,1,'{"model":null,"task":"forward","batch":1,"seq":128,"precision":"fp32","device":"cpu","threads":2,"replicas":1,"api":"low","image_size":null,"new_tokens":null,"rank":null,"workload":null,"scale":"full","complete":true,"schedule":"interleaved","rounds":3,"timing_s":0.8767047229976015,"foreign_cores":1.9684141703938431,"foreign_device_mib":null,"throttled_by":[],"work":null,"verdict":{"kind":"unresolved","fastest":["new","old"],"caveats":["There are too few samples of old and new for an interval; raise --budget.","Contention: other programs or the hypervisor took 2.0 of the 2 cores, so times are inflated."]},"results":[{"name":"old","stack":"script","status":"ok","reason":null,"steps":3,"launches":1,"latency_ms":{"median":60.150674,"low":null,"high":null,"mean":61.143992,"stdev":1.726352224747892,"p95":null,"p99":null},"throughput":{"value":16.624917619376966,"unit":"samples/s"},"ratio":{"value":1.0001778517444753,"low":null,"high":null},"vs_baseline":null,"first_token_ms":null,"decode_tokens_per_s":null,"load_ms":406.47907899983693,"first_call_ms":60.180158,"peak_rss_mib":17.0,"peak_device_mib":null,"energy_j":null,"cores_used":0.0013644458586653395,"flop_per_s":null,"roofline_share":null,"scaling_efficiency":{"value":null,"low":null,"high":null},"node":null,"agreement":{"state":"match","error":0.0,"limit":1e-05,"note":null},"versions":{"python":"3.11.7"},"effective":{}},{"name":"new","stack":"script","status":"ok","reason":null,"steps":3,"launches":1,"latency_ms":{"median":60.139978,"low":null,"high":null,"mean":60.142605333333336,"stdev":0.006882018986700296,"p95":null,"p99":null},"throughput":{"value":16.62787438997733,"unit":"samples/s"},"ratio":{"value":1.0,"low":1.0,"high":1.0},"vs_baseline":{"value":0.9998221798811431,"low":null,"high":null,"shown_slower":false},"first_token_ms":null,"decode_tokens_per_s":null,"load_ms":319.65888799913955,"first_call_ms":60.166938,"peak_rss_mib":17.0,"peak_device_mib":null,"energy_j":null,"cores_used":0.0013561877842604934,"flop_per_s":null,"roofline_share":null,"scaling_efficiency":{"value":null,"low":null,"high":null},"node":null,"agreement":{"state":"match","error":0.0,"limit":1e-05,"note":null},"versions":{"python":"3.11.7"},"effective":{}}]}');
CREATE TABLE runs (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  started TEXT NOT NULL,
  mlrace_version TEXT NOT NULL,
  command TEXT NOT NULL,
  planned_cases INTEGER NOT NULL,
  machine TEXT NOT NULL,
  plan TEXT NOT NULL
, imported TEXT);
INSERT INTO "runs" VALUES(1,'20261225-213805-c467','2026-12-25T21:38:05Z','0.2.0','mlrace run --stack old=./s.py,new=./s.py --baseline old --fail-if-slower 5% --rounds 3',1,'{"host":"","os":"Linux 7.3.0-fc-v793","architecture":"x86_64","cpu":"AMD EPYC","cores":2,"logical_cpus":2,"memory_mib":24102,"gpus":[]}','{"models":[],"contenders":[{"name":"old","stack":"script","script":"[folder]/s.py","python":null,"pins":[],"options":{},"precision":null,"threads":null},{"name":"new","stack":"script","script":"[folder]/s.py","python":null,"pins":[],"options":{},"precision":null,"threads":null}],"cases":[{"model":null,"task":"forward","batch":1,"seq":128,"precision":"fp32","device":"cpu","threads":2,"replicas":1,"api":"low","image_size":null,"new_tokens":null,"rank":null,"workload":null,"scale":"full"}],"rules":{"protocol":"race","tie":0.03,"budget_s":null,"warmup":1,"repeats":30,"max_rounds":3,"min_rounds":0,"max_launches":8,"max_error":null,"baseline":"old","fail_if_slower":0.05,"fail_if_larger":null},"texts":[],"seed":0,"timeout_s":600.0,"memory_limit_bytes":null,"trust_remote_code":false,"default_stacks":false,"study":{"title":"","questions":[],"published_ms":{}},"seeks_largest_batch":false}','{"file":"shared.json","format":"mlrace","complete":true}');
CREATE TABLE samples (
  run TEXT NOT NULL REFERENCES runs (id),
  position INTEGER NOT NULL,
  contender TEXT NOT NULL,
  launch INTEGER NOT NULL,
  round INTEGER,
  phase TEXT NOT NULL,
  wall_ns INTEGER NOT NULL,
  cpu_ns INTEGER NOT NULL,
  first_token_ns INTEGER
);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'new',1,NULL,'first',60166938,117255,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'new',1,NULL,'warmup',60167719,95913,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'new',1,NULL,'warmup',60178216,101942,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'new',1,NULL,'warmup',60127910,77997,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'new',1,NULL,'warmup',60140829,88742,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'new',1,1,'timed',60139978,75732,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'new',1,2,'timed',60150414,86419,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'new',1,3,'timed',60137424,82543,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'old',1,NULL,'first',60180158,109443,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'old',1,NULL,'warmup',60173218,94621,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'old',1,NULL,'warmup',60174710,93600,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'old',1,NULL,'warmup',60227038,135983,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'old',1,NULL,'warmup',60165576,98026,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'old',1,1,'timed',60150674,83215,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'old',1,2,'timed',63137408,85337,NULL);
INSERT INTO "samples" VALUES('20261225-213805-c467',0,'old',1,3,'timed',60143894,81731,NULL);
CREATE INDEX samples_by_case ON samples (run, position);
COMMIT;
