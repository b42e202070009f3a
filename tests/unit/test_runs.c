#include "unit.h"

#include "runs/numbers.h"
#include "runs/pasted.h"

#include <string.h>

static RunFigures figures_of(const char *text, const ScorePatterns *patterns)
{
    g_autoptr(Output) output = output_new(text, strlen(text));
    return figures_of_output(output, patterns);
}

static void assert_figure(double got, double wanted)
{
    if (isnan(got) != isnan(wanted) || fabs(got - wanted) > 1e-9 * wanted)
        fail_msg("%g is not %g", got, wanted);
}

static void test_numbers(UNUSED_STATE)
{
    static const struct {
        const char *text;
        DecimalMark mark;
        double value;
    } cases[] = {
        {"1,234,567.5", DECIMAL_UNKNOWN, 1234567.5},
        {"1.234.567,5", DECIMAL_UNKNOWN, 1234567.5},
        {"631,208073", DECIMAL_POINT, 631.208073},
        {"1,234", DECIMAL_UNKNOWN, 1234},
        {"1,234", DECIMAL_COMMA, 1.234},
        {"1.234", DECIMAL_COMMA, 1234},
        {"0,234", DECIMAL_UNKNOWN, 0.234},
        {"1'234.5 tps", DECIMAL_UNKNOWN, 1234.5},
        {"1.5e+03", DECIMAL_UNKNOWN, 1500},
        {"1.2.3", DECIMAL_UNKNOWN, NAN},
        {"1e999", DECIMAL_UNKNOWN, NAN},
        {"-1", DECIMAL_UNKNOWN, NAN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_figure(number_value(cases[i].text, cases[i].mark), cases[i].value);
}

static void test_benchmarks(UNUSED_STATE)
{
    static const struct {
        const char *text;
        Score score;
    } cases[] = {
        {"number of clients: 4\nnumber of threads: 2\n"
         "number of transactions actually processed: 4000/4000\n"
         "tps = 190.5 (including connections establishing)\n"
         "tps = 200.0 (excluding connections establishing)\n",
         {200, 4000, 20, 4}},
        {"progress: 1.0 s, 77.0 tps, lat 1 ms\nnumber of clients: 8\nduration: 10 s\n"
         "number of transactions actually processed: 900\n"
         "tps = 90.1 (without initial connection time)\nSQL script 1: a.sql\n"
         " - 450 transactions (50.0% of total, tps = 45.0)\n",
         {90.1, 900, 10, 8}},
        {"Number of threads: 16\n[ 1s ] thds: 16 tps: 3.00 qps: 60.00\nSQL statistics:\n"
         "    transactions:      5000  (499.50 per sec.)\n"
         "    queries:           100000 (9990.00 per sec.)\nGeneral statistics:\n"
         "    total time:        10.01s\n    total number of events:  5000\n",
         {499.5, 5000, 10.01, 16}},
        {"Number of threads: 1\nCPU speed:\n    events per second:  1200.5\n"
         "    total time: 2.0s\n    total number of events: 2401\n",
         {1200.5, 2401, 2, 1}},
        {"Vuser 1:Timing test period of 5 in minutes\nVuser 1:12 Active Virtual Users configured\n"
         "Vuser 1:TEST RESULT : System achieved 2600 NOPM from 6000 PostgreSQL TPM\n",
         {100, NAN, 300, 12}},
        {"TEST RESULT : System achieved 6000 SQL Server TPM at 2600 NOPM\n", {100, NAN, NAN, NAN}},
        {"number of transactions actually processed: 1000\ntps = 100.0\nSQL script 1: a.sql\n"
         " - number of transactions actually processed: 900 (tps = 90.0)\nSQL script 2: b.sql\n"
         " - number of transactions actually processed: 100\n(tps = 10.0)\n",
         {100, 1000, 10, NAN}},
        {"number of transactions actually processed: 990/1000\n"
         "number of failed transactions: 10 (1.000%)\ntps = 99\n",
         {99, 990, 10, NAN}},
        {"DB path: [/tmp/db]\nreadrandom   :   2.000 micros/op 500000 ops/sec 4.000 seconds "
         "2000000 operations;   40.0 MB/s (7 of 9 found)\n",
         {500000, 2000000, 4, NAN}},
        {"> tps = 5.5 (without initial connection time)\r\n", {5.5, NAN, NAN, NAN}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(RunFigures) figures = figures_of(cases[i].text, NULL);
        Score score = figures.score;
        assert_int_equal(figures.results, 1);
        assert_false(score.is_aborted);
        assert_figure(score.throughput, cases[i].score.throughput);
        assert_figure(score.transactions, cases[i].score.transactions);
        assert_figure(score.seconds, cases[i].score.seconds);
        assert_figure(score.clients, cases[i].score.clients);
    }
}

static void test_patterns_overrule_phrases(UNUSED_STATE)
{
    g_auto(RunFigures) figures = figures_of("tps = 1\n1,500 requests at 300/s\n",
                                            &(ScorePatterns){"([0-9,]+) requests", "at (\\d+)/s"});
    assert_figure(figures.score.transactions, 1500);
    assert_figure(figures.score.throughput, 300);
}

static const Counter *counter_named(const GArray *counters, const char *name)
{
    assert_non_null(counters_find(counters, name));
    return counters_find(counters, name);
}

static void test_perf_stat(UNUSED_STATE)
{
    /* The first half say that they took two seconds. */
    static const char *const texts[] = {
        "12 clients\n Performance counter stats for 'x':\n\n"
        "   1,500.25 msec task-clock   #  0.7 CPUs utilized\n   <not supported> branches\n"
        "   14,572      cycles      (50.00%)\n\n   2.000000000 seconds time elapsed\n"
        "   1.200000000 seconds user\n",
        "   1.500,25 msec task-clock   #  0,7 CPUs utilized\n   14.572  cycles\n"
        "   2,000000000 seconds time elapsed\n",
        "   1\u202f500,25 msec task-clock   #  0,7 CPUs\n   14\u00a0572  cycles\n"
        "   2,000 +- 0,001 seconds time elapsed\n",
        "# time counts unit events\n 1.000000000  1000.00 msec task-clock\n"
        " 1.000000000  14,000  cycles\n 1.000000000  14,000  cycles\n"
        " 2.000000000  500.25 msec task-clock\n 2.000000000  572  cycles  (50.00%)\n",
        " 1.000000000,CPU0,1500.25,msec,task-clock,9,100.00,,\n "
        "1.000000000,CPU0,572,,cycles,9,100.00\n"
        " 2.000000000,CPU0,14000,,cycles,9,100.00,,\n 2.000000000,CPU1,<not "
        "counted>,,cycles,0,0,,\n",
        " 2.000000000 S0-D0-C0  2  1500.25 msec task-clock # 1\n 2.000000000 S0-D0-C0 2 572 "
        "cycles\n"
        " 2.000000000 S0-D0-C1  2  14000  cycles\n",
        " 2.000000000,7,,cycles,9,100.00,,\n summary,14572,,cycles,9,100.00,,\n"
        " summary,1500.25,msec,task-clock,9,100.00,,\n",

        "   1500.250000 task-clock   #  0.7 CPUs utilized\n   14572 cycles  # 2 GHz  [26.28%]\n",
        "CPU0  1000.00 msec task-clock  # 1 CPUs\nCPU1  500.25 msec task-clock  # 1 CPUs\n"
        "CPU0  14000 cycles  # 2 GHz\nCPU1  572 cycles  # 2 GHz\n",
        "1500.25,msec,task-clock,1500250000,100.00,0.7,CPUs utilized\n14572,,cycles,99,50.00,,\n",
        "1500,25;msec;task-clock;1,20%;15002;100,00;;\n14572;;cycles;0,50%;99;50,00;;\n",
        "1500.25 msec task-clock # 1 CPUs\n14572 cycles # 2 GHz\n14572 cycles # 2 GHz\n",
        "my worker-71  1500.25 msec task-clock # 1 CPUs\nmy worker-71  572 cycles # 2 GHz\n"
        "my worker-72  14000 cycles # 2 GHz\n",
        "{\"cpu\" : \"0\", \"counter-value\" : \"1500.250000\", \"unit\" : \"msec\", \"event\" : "
        "\"task-clock\", \"event-runtime\" : 9}\n"
        "{\"cpu\" : \"0\", \"counter-value\" : \"572.000000\", \"unit\" : \"\", \"event\" : "
        "\"cycles\"}\n"
        "{\"cpu\" : \"1\", \"counter-value\" : \"14000.000000\", \"unit\" : \"\", \"event\" : "
        "\"cycles\"}\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_auto(RunFigures) figures = figures_of(texts[i], NULL);
        const GArray *counters = figures.counters;
        if (counters->len != 2)
            fail_msg("%s has %u counters", texts[i], counters->len);
        assert_figure(counter_named(counters, "task-clock")->total, 1500.25e6);
        assert_figure(counter_named(counters, "cycles")->total, 14572);
        assert_figure(counter_named(counters, "cycles")->per_second,
                      i < G_N_ELEMENTS(texts) / 2 ? 7286 : NAN);
    }
}

static void test_vmstat(UNUSED_STATE)
{
    static const char *const texts[] = {
        "procs ---memory--- -system-- ---cpu---\n r  b  free  in  cs us sy id   UTC\n"
        " 1 0 9 5 5 1 1 98 2020-01-01 10:00:00\n 4 0 9 7 100 50 10 40 2020-01-01 10:00:01\n"
        "progress: 1.0 s, 5 tps\n r  b  free  in  cs us sy id   UTC\n"
        " 4 0 9 7 300 70 10 20 2020-01-01 10:00:02\n",
        "procs ---memory---\n r  b  free\n -system-- ---cpu---\n in  cs us sy id\n"
        " 1 0 9\n 5 5 1 1 98\n 4 0 9\n 7 100 50 10 40\n 4 0 9\n 7 300 70 10 20\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_auto(RunFigures) figures = figures_of(texts[i], NULL);
        const GArray *counters = figures.counters;
        assert_figure(counter_named(counters, "vmstat idle")->level, 30);
        assert_figure(counter_named(counters, "vmstat context switches")->per_second, 200);
    }
}

/* The runs as "VARIANT POINT TPS;", or the error. */
static char *describe_pasted(const char *text)
{
    g_autoptr(Output) output = output_new(text, strlen(text));
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Experiment) experiment = experiment_new(NULL, NULL, diagnostics);
    g_autoptr(GError) error = NULL;
    if (!pasted_read(experiment, output, "text", &error))
        return g_strdup(error->message);
    experiment_arrange(experiment);
    GString *runs = g_string_new(NULL);
    for (size_t cell = 0; cell < experiment->cells->len; cell++) {
        const GPtrArray *own = experiment->cells->pdata[cell];
        for (size_t i = 0; i < own->len; i++) {
            const Run *run = run_at(own, i);
            g_autofree char *point = g_strjoinv(",", run->point->values);
            g_string_append_printf(runs, "%s %s %g;", run->variant->name, *point ? point : "-",
                                   run->figures.score.throughput);
        }
    }
    return g_string_free(runs, FALSE);
}

static void test_pasted_forms(UNUSED_STATE)
{
    static const char *const texts[] = {
        "old08 tps = 1200.5\nnew08 tps = 1300\nold64 tps = 900\nnew64 tps = 2500\n",
        "old.c8.txt:tps = 1 (including x)\nold.c8.txt:tps = 1200.5 (excluding x)\n"
        "new.c8.txt:tps = 1300\nold.c64.txt:tps = 900\nnew.c64.txt:tps = 2500\n",
        "old, 64 clients, run 1: tps = 900\nold, 8 clients, run 1: tps = 1200.5\n"
        "new, 8 clients, run 1: tps = 1300\nnew, 64 clients, run 1: tps = 2500\n",
        "old:\n8 tps = 1200.5\n64 tps = 900\n\nnew:\n8 tps = 1300\n64 tps = 2500\n",
        "== old ==\nnumber of clients: 8\ntps = 1200.5\nnumber of clients: 64\ntps = 900\n"
        "== new ==\nnumber of clients: 8\ntps = 1300\nnumber of clients: 64\ntps = 2500\n",
        "> old8 tps = 1200.5 (including\n> connections establishing)\n> new8 tps =\n> 1300\n"
        "> old64 tps = 900\n> new64 tps = 2500\n",
        "clients\told\tnew\n8\t1200.5\t1300\n64\t900\t2500\n",
        "With more clients it is worse:\n\nClients  old  new  change\n---\n"
        "8  1,200.5  1,300  +8%\n64  900  2,500  +178%\n\nRegards\n",
        "Threads;old;new;\n8;1.200,5;1.300;\n;;;\n64;900;2.500;\n",
        "\"clients\",\"old\",\"new\"\n8,\"1,200.5\",1300\n64,900,2500\n",
        "| clients | old | new |\n|--:|--:|--:|\n| 8 | 1 200.5 | **1300** |\n| 64 | 900 | 2500 "
        "(+178%) |\n",
        "clients,old,who,new\n8,1200.5,me,1300\n64,900,,2500\n",
        "clients old new new/old Speed-up pct_change old_lat\n8 1200.5 1300 1.1 1.1 8 3\n"
        "64 900 2500 2.8 2.8 178 4\n",
        "clients|old|new|latency (ms)\n8|1200.5 \u00b1 100|1.3k|1\n64|900 +/- 3|0.0025M|2\n",
        "patch clients tps\nold 8 1200.5\nnew 8 1300\nold 64 900\nnew 64 2500\n",
        "build,VU,NOPM\nold,8,72030\nnew,8,78000\nold,64,54000\nnew,64,150000\n",
        "scale clients old new\n100 8 1200.5 1300\n100 64 900 2500\n",
        "variant,clients,avg tps\nold,8,1200.5\nnew,8,1300\nold,64,900\nnew,64,2500\n",
        "old-8.log:    transactions: 9 (1200.5 per sec.)\nnew-8.log:  transactions: 9 (1300 per "
        "sec.)\n"
        "old-64.log:  transactions: 9 (900 per sec.)\nnew-64.log:  transactions: 9 (2500 per "
        "sec.)\n",
        "variant 8 64\nold 1200.5 900\nnew 1300 2500\n",
        "run,variant,clients,tps\n1,old,8,1200.5\n1,new,8,1300\n1,old,64,900\n1,new,64,2500\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *runs = describe_pasted(texts[i]);
        assert_string_equal(runs, "old 8 1200.5;new 8 1300;old 64 900;new 64 2500;");
    }
}

static void assert_pasted(const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *runs = describe_pasted(cases[i][0]);
        bool is_refusal = g_str_has_prefix(cases[i][1], "text:");
        if (is_refusal ? !g_str_has_prefix(runs, cases[i][1]) : !g_str_equal(runs, cases[i][1]))
            fail_msg("%s gave %s", cases[i][0], runs);
    }
}

static void test_pasted_oddities(UNUSED_STATE)
{
    static const char *const cases[][2] = {
        {"pg15 tps = 1\npg16 tps = 2\npg15 tps = 3\n", "pg15 - 1;pg15 - 3;pg16 - 2;"},
        {"pg15-8 tps = 1\npg16-8 tps = 2\n", "pg15 8 1;pg16 8 2;"},
        {"clients\ta\tb\n1\t\t2\n1\t3\tn/a\n", "a 1 3;b 1 2;"},
        {"pg15 tps = 1\npg16 tps = 2\npg17 tps = 3\n", "pg15 - 1;pg16 - 2;pg17 - 3;"},
        {"m1 tps = 1\nm8 tps = 2\nm64 tps = 3\n", "m 1 1;m 8 2;m 64 3;"},
        {"a-v1 tps = 1\nb-v2 tps = 2\n", "a-v1 - 1;b-v2 - 2;"},
        {"variant run1 run2 median\na 1 3 2\nb 4 6 5\n", "a - 1;a - 3;b - 4;b - 6;"},
        {"clients run1 run2\n8 1 3\n", "tps 8 1;tps 8 3;"},
        {"scale clients a b\n10 8 1 2\n10 1 3 4\n50 1 5 6\n",
         "a scale=10,1 3;b scale=10,1 4;a scale=10,8 1;b scale=10,8 2;a scale=50,1 5;b scale=50,1 "
         "6;"},
        {"variant,query,tps\na,ro,1\na,rw,2\n", "a query=ro 1;a query=rw 2;"},
        {"Reads:\nclients a\n1 9\n\nWrites:\n---\nclients a\n1 2\n", "a Reads,1 9;a Writes,1 2;"},
        {"Run 1:\nclients a\n1 9\n\nRun 2:\nclients a\n1 8\n", "a 1 9;a 1 8;"},
        {"Results:\nclients a\n1 9\nclients a\n1 8\n", "a 1 9;a 1 8;"},
        {"old:\nro:\ntps = 1\nrw:\ntps = 2\nnew:\nro:\ntps = 3\n", "old ro 1;new ro 3;old rw 2;"},
        {"x86:\na:\ntps = 1\nb:\ntps = 2\narm:\na:\ntps = 3\n", "a x86 1;b x86 2;a arm 3;"},
        {"Results:\n\na:\ntps = 1\nb:\ntps = 2\n", "a - 1;b - 2;"},
        {"a:\nRunning the test with following options:\nNumber of threads: 2\nCPU speed:\n"
         " events per second: 5\nLatency (ms):\nThreads fairness:\n"
         "b:\nRunning the test with following options:\nNumber of threads: 2\nCPU speed:\n"
         " events per second: 6\n",
         "a 2 5;b 2 6;"},
        {"a.log:Vuser 1:TEST RESULT : System achieved 9 NOPM from 60 PostgreSQL TPM\n"
         "b.log:Vuser 1:TEST RESULT : System achieved 9 NOPM from 120 PostgreSQL TPM\n",
         "a - 1;b - 2;"},
        {"clients a b\n1 2 3\n2 4\n", "text:3: the row has 2 cells"},
        {"clients,a,b\n1,2,3x\n", "text:2: '3x' under 'b' is not a throughput"},
        {"a-c1 tps = 1\nb tps = 3\n", "text:2: only some results have a client count"},
        {"Nothing here.\n", "text: no throughput found"},
    };
    assert_pasted(cases, G_N_ELEMENTS(cases));
}

static void test_titles_tell_repeats_from_cases(UNUSED_STATE)
{
    static const char *const cases[][2] = {
        {"## Laptop\na8 tps = 1\nb8 tps = 2\n## Rack\na8 tps = 3\nb8 tps = 4\n",
         "a Laptop,8 1;b Laptop,8 2;a Rack,8 3;b Rack,8 4;"},
        {"Laptop\n---\nro:\na tps = 1\nrw:\na tps = 2\nRack\n---\nro:\na tps = 3\n",
         "a Laptop, ro 1;a Laptop, rw 2;a Rack, ro 3;"},
        {"a tps = 1\nb tps = 2\n\nThen I turned fsync off, and it all changed.\n\na tps = 3\n",
         "a line 1 1;b line 1 2;a line 6 3;"},
        {"Cores: 8\ntps = 1\ntps = 2\nCores: 64\ntps = 3\n",
         "tps Cores: 8 1;tps Cores: 8 2;tps Cores: 64 3;"},
        {"Cores: 8\ntps = 1\nCores: 64\ntps = 3\n", "tps Cores: 8 1;tps Cores: 64 3;"},
        {"ro:\na tps = 1\nrw:\na tps = 2\nro:\na tps = 3\n", "a ro 1;a ro 3;a rw 2;"},
        {"query mode: simple\ntps = 1\nquery mode: prepared\ntps = 2\n",
         "tps simple 1;tps prepared 2;"},
        {"a:\nfillseq : 1.0 micros/op 90 ops/sec;\nreadseq : 1.0 micros/op 80 ops/sec;\n"
         "b:\nfillseq : 1.0 micros/op 70 ops/sec;\n",
         "a fillseq 90;b fillseq 70;a readseq 80;"},
        {"a:\nKeys: 16 bytes\nfill : 1 micros/op 9 ops/sec\nread : 1 micros/op 8 ops/sec\n"
         "Keys: 16 bytes\nfill : 1 micros/op 7 ops/sec\nread : 1 micros/op 6 ops/sec\n"
         "b:\nKeys: 16 bytes\nfill : 1 micros/op 5 ops/sec\nread : 1 micros/op 4 ops/sec\n",
         "a fill 9;a fill 7;b fill 5;a read 8;a read 6;b read 4;"},
        {"Laptop:\nro:\nclients a\n1 9\nrw:\nclients a\n1 8\nRack:\nro:\nclients a\n1 7\n",
         "a Laptop, ro,1 9;a Laptop, rw,1 8;a Rack, ro,1 7;"},
        /* These titles do not set anything apart. */
        {"First the old code:\na8 tps = 1\n\nAnd here is what the new one does.\nb8 tps = 2\n",
         "a 8 1;b 8 2;"},
        {"Round 1\na tps = 1\nb tps = 2\nRound 2\na tps = 3\nb tps = 4\n",
         "a - 1;a - 3;b - 2;b - 4;"},
        {"a:\nTue May  6 09:15:00 UTC 2031\nwarm after 1.25 s\ntps = 1\n"
         "Tue May  6 09:16:00 UTC 2031\nwarm after 1.5 s\ntps = 2\n",
         "a - 1;a - 2;"},
        {"branch: a\ntps = 1\nbranch: b\ntps = 2\n", "a - 1;b - 2;"},
        {"a:\n8 clients:\ntps = 1\n64 clients:\ntps = 2\nb:\n8 clients:\ntps = 3\n",
         "a 8 1;b 8 3;a 64 2;"},
    };
    assert_pasted(cases, G_N_ELEMENTS(cases));
}

static void test_what_is_not_a_run(UNUSED_STATE)
{
    static const char *const cases[][2] = {
        {"a8 tps = 1\nb8 tps = 2\n\nOn Monday you wrote:\n> a8 tps = 1\n> > b8 tps = 2\n",
         "a 8 1;b 8 2;"},
        {"clients a b\n1 2 3\n\n> clients a b\n> 1 2 3\n", "a 1 2;b 1 3;"},
        {"a8 tps = 1\nb8 tps = 2\nMine:\ntps = 7\ntps = 8\ntps = 9\n", "a 8 1;b 8 2;"},
        {"a tps = 1\nb tps = 2\nI only get tps = 7 on my box\n", "a - 1;b - 2;"},
        {"a:\ntps = 1\ntps = 3\naverage tps = 2\nb:\ntps = 4\n", "a - 1;a - 3;b - 4;"},
        {"a tps = 1\nb tps = crashed\nb tps = 2\n", "a - 1;b - 2;"},
        {"clients a b\n1 2 FAILED\n2 timeout 4\n", "a 1 2;b 2 4;"},
        {"variant,run1,run2\na,1,2\nb,3,4\nTotal,4,6\n", "a - 1;a - 2;b - 3;b - 4;"},
        {"variant 1 8\na 1 2\nb 3 4\nratio 3 2\n", "a 1 1;b 1 3;a 8 2;b 8 4;"},
        {"master clients fix\n5 1 6\n", "master 1 5;fix 1 6;"},
        {"a:\n5\n6\nb:\n7\n", "text: no throughput found"},
        {"test old new\nsort 12 9\n", "text: no throughput found"},
    };
    assert_pasted(cases, G_N_ELEMENTS(cases));
}

static void test_plain_layouts(UNUSED_STATE)
{
    static const char *const cases[][2] = {
        {"In tps:\n\nold:\n5\n7\nmean: 6\n\nnew one:\n1 200\n", "old - 5;old - 7;new one - 1200;"},
        {"         2 clients  16 clients\nas it is   1  2\nmy fix     3  4\n",
         "as it is 2 1;my fix 2 3;as it is 16 2;my fix 16 4;"},
        {"     2 16\nold  1 2\nnew  3 4\n", "old 2 1;new 2 3;old 16 2;new 16 4;"},
        {"clients  old  with fix\n1  2  3\n128 4 5\n",
         "old 1 2;with fix 1 3;old 128 4;with fix 128 5;"},
        {"tps v1 v2\nread 1 2\nwrite 3 4\n", "v1 read 1;v2 read 2;v1 write 3;v2 write 4;"},
        {"tps read write\nmaster 1 3\nfix 2 4\n",
         "master read 1;fix read 2;master write 3;fix write 4;"},
        {"Throughput:\n| workload | v1 | v2 |\n|--|--|--|\n| read | 1 | 2 |\n| write | 3 | 4 |\n",
         "v1 read 1;v2 read 2;v1 write 3;v2 write 4;"},
        {"threads,B,C\n1,2,3\n", "B 1 2;C 1 3;"},
        {"c B C\n1 2 3\n", "B 1 2;C 1 3;"},
        {"b8 tps = 1\nc8 tps = 2\n", "b 8 1;c 8 2;"},
        {"c2 tps = 1\nc8 tps = 2\nc64 tps = 3\n", "tps 2 1;tps 8 2;tps 64 3;"},
        {"12:00:01 a tps = 1\n12:05:02 a tps = 2\n", "a - 1;a - 2;"},
        {"a tps = 12 345.5\nb tps = 1\u202f234\n", "a - 12345.5;b - 1234;"},
        {"a tps = 123.456\nb tps = 130\n", "a - 123.456;b - 130;"},
        {"a tps = 1.250\nb tps = 990\n", "text:1: the point in '1.250' may group"},
        {"clients;a;b\n1;2.500;3.100\n", "text:2: the point in '2.500' may group"},
        {"clients a b 1 20 30 8 90 95\n", "text:1: these figures seem to have lost their line"},
        {"a tps = 1 b tps = 2\n", "text:1: these figures seem to have lost their line"},
    };
    assert_pasted(cases, G_N_ELEMENTS(cases));
}

static void test_unfinished_runs(UNUSED_STATE)
{
    static const char *const texts[] = {
        "tps = 5\npgbench: error: Run was aborted; the above results are incomplete.\n",
        "client 3 aborted in command 4 (SQL) of script 0\nnumber of clients: 8\ntps = 5\n",
        "number of transactions actually processed: 400/1000\ntps = 5\n",
        "duration: 60 s\nnumber of transactions actually processed: 50\ntps = 5 (including x)\n",
        "tps = 5\npgbench: error: could not create connection for client 0\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_auto(RunFigures) figures = figures_of(texts[i], NULL);
        if (!figures.score.is_aborted)
            fail_msg("%s counts", texts[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_numbers),
        cmocka_unit_test(test_benchmarks),
        cmocka_unit_test(test_patterns_overrule_phrases),
        cmocka_unit_test(test_perf_stat),
        cmocka_unit_test(test_vmstat),
        cmocka_unit_test(test_pasted_forms),
        cmocka_unit_test(test_pasted_oddities),
        cmocka_unit_test(test_titles_tell_repeats_from_cases),
        cmocka_unit_test(test_what_is_not_a_run),
        cmocka_unit_test(test_plain_layouts),
        cmocka_unit_test(test_unfinished_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
