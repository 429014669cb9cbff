/* The checks that need hardware which the lab lacks. */
#include "fabric/check.h"
#include "unit.h"

static void assert_fix(json_object *rows, const char *fix)
{
	assert_int_equal(json_list_length(rows), 1);
	assert_string_equal(json_get_text(json_object_array_get_idx(rows, 0), "fix"), fix);
	json_object_array_del_idx(rows, 0, 1);
}

static void a_port_without_a_subnet_manager_is_not_blamed_on_its_cable(void **state)
{
	AUTO_JSON json_object *rows = json_object_new_array();
	Port port = { "mlx5_0", .number = 1, .layer = LAYER_INFINIBAND, .awaits_manager = true };
	Inspection inspection = { .fabric.ports = { &port, 1 }, .rows = rows };

	check_port(&inspection);
	check_subnet_manager(&inspection);
	assert_fix(rows, "systemctl enable --now opensm");
}

static void pfc_must_cover_the_priority_in_use(void **state)
{
	AUTO_JSON json_object *rows = json_object_new_array();
	Netdev netdev = { "eth0", .index = 2 };
	Inspection inspection = { .fabric.netdevs = { &netdev, 1 }, .rows = rows };

	check_priority_of(&inspection, &(Port){ .tos = 106 }, &netdev, 1 << 3);
	check_priority_of(&inspection, &(Port){ .tos = 0 }, &netdev, 0);
	assert_int_equal(json_list_length(rows), 0);
	check_priority_of(&inspection, &(Port){ .tos = 106 }, &netdev, 1 << 4);
	assert_fix(rows, "rnbd-tool fabric setup eth0 --priority 3");
	check_priority_of(&inspection, &(Port){ .tos = 0 }, &netdev, 1 << 4);
	assert_fix(rows, "rnbd-tool fabric setup eth0 --priority 4");
}

static void a_port_serves_the_vlan_on_its_bond(void **state)
{
	static Netdev netdevs[] = {
		{ "eth0", .index = 2, .master = 4 },
		{ "eth1", .index = 3 },
		{ "bond0", .index = 4 },
		{ "bond0.7", .index = 5, .lower = 4 },
	};
	Port port = { "mlx5_bond_0", .netdev = 2 };
	Fabric fabric = { { &port, 1 }, { netdevs, ELEMENTS(netdevs) } };

	assert_ptr_equal(fabric_port_of(&fabric, &netdevs[3]), &port);
	assert_null(fabric_port_of(&fabric, &netdevs[1]));
}

RUN_TESTS(TEST(a_port_without_a_subnet_manager_is_not_blamed_on_its_cable),
	  TEST(pfc_must_cover_the_priority_in_use), TEST(a_port_serves_the_vlan_on_its_bond))
