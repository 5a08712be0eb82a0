/* The nodes view, where the cluster is less helpful than the lab. */
#include "tests/screens/shop.h"

static void add_node(struct session *stage, const char *name, const char *ready, bool cordoned)
{
    put(stage, RES_NODES,
        "{'metadata':{'name':'%s','uid':'%s'},'spec':{'unschedulable':%s},"
        "'status':{'conditions':[{'type':'Ready','status':'%s'}]}}",
        name, name, cordoned ? "true" : "false", ready);
}

static struct session *open_nodes(void **state)
{
    struct session *stage = *state;
    stage_load(stage, RES_NODES);
    add_node(stage, "a-good", "True", false);
    add_node(stage, "b-closed", "True", true);
    add_node(stage, "c-silent", "Unknown", false);
    put(stage, RES_PODS,
        "{'metadata':{'name':'debug','namespace':'shop','uid':'debug'},"
        "'spec':{'nodeName':'b-closed'},'status':{'phase':'Pending'}}");
    press(stage, "N");
    return stage;
}

static void the_selection_stays_on_its_node(void **state)
{
    struct session *stage = open_nodes(state);
    expect_beside(stage, "c-silent", "NotReady");
    expect(stage, "c cordon");
    press(stage, "j");
    add_node(stage, "a-better", "True", false);
    expect(stage, "Pods on b-closed");
    expect_beside(stage, "debug", "no controller");
    expect(stage, "c uncordon");
}

static void a_stale_node_is_not_called_ready(void **state)
{
    struct session *stage = open_nodes(state);
    expect_beside(stage, "● a-good", "Ready");
    store_set_sync(stage->store, RES_NODES, SYNC_STALE, "no reply");
    expect_beside(stage, "? a-good", "Was ready");
}

static void without_the_right_to_nodes_pods_are_still_grouped(void **state)
{
    struct session *stage = *state;
    store_set_sync(stage->store, RES_NODES, SYNC_FORBIDDEN, "forbidden");
    put(stage, RES_PODS,
        "{'metadata':{'name':'p','namespace':'shop','uid':'p'},'spec':{'nodeName':'far'}}");
    press(stage, "N");
    expect(stage, "not allowed to read nodes");
    expect_beside(stage, "? far", "Unknown");
}

static void read_only_starts_nothing(void **state)
{
    struct session *stage = open_nodes(state);
    stage->read_only = true;
    press(stage, "ceE");
    expect(stage, "nothing can be changed");
    assert_int_equal(stage->run.started, 0);
}

static void every_pane_can_be_reached_at_every_size(void **state)
{
    static const char *const titles[] = { "Pods on", "Their workloads", "Nodes" };
    struct session *stage = open_nodes(state);
    for (stage->height = 8; stage->height < 30; stage->height++) {
        stage->width = 30 + (stage->height - 8) * 5;
        for (size_t i = 0; i < COUNT(titles); i++) {
            press(stage, "\t");
            expect(stage, titles[i]);
        }
    }
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, shop_open, stage_close)
    const struct CMUnitTest tests[] = {
        TEST(the_selection_stays_on_its_node),
        TEST(a_stale_node_is_not_called_ready),
        TEST(without_the_right_to_nodes_pods_are_still_grouped),
        TEST(read_only_starts_nothing),
        TEST(every_pane_can_be_reached_at_every_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
