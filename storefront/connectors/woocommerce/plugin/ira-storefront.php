<?php
/**
 * Plugin Name: IRA Storefront
 * Description: Shows recommendations from your IRA Storefront on product pages and in the basket.
 * Version: 1.0
 * Requires PHP: 7.4
 * Requires Plugins: woocommerce
 * Update URI: false
 */

namespace IraStorefront;

defined('ABSPATH') || exit;

function setting($name) {
    static $settings;
    $settings ??= require __DIR__ . '/settings.php';
    return $settings[$name];
}

function strip($attributes) {
    $product = function_exists('is_product') && is_product() ? get_queried_object_id() : '';
    $defaults = ['placement' => 'for-you', 'product' => $product, 'heading' => '', 'filter' => '', 'top' => ''];
    $html = '';
    foreach (array_filter(shortcode_atts($defaults, $attributes)) as $name => $value) {
        $html .= sprintf(' %s="%s"', $name, esc_attr($value));
    }
    return "<ira-strip$html class=\"alignwide\" style=\"clear: both; margin-block: 2em\"></ira-strip>";
}

function strips($page, $placements) {
    $placements = apply_filters('ira_storefront_placements', $placements, $page);
    return implode('', array_map(fn($name) => strip(['placement' => $name]), $placements));
}

add_shortcode('ira_strip', __NAMESPACE__ . '\strip');
add_action('woocommerce_after_single_product_summary', function () {
    echo strips('product', ['bought-together', 'similar']);
}, 15);
add_action('woocommerce_after_cart', function () {
    echo strips('cart', ['complete-basket']);
});
add_filter('render_block_woocommerce/cart', fn($html) => $html . strips('cart', ['complete-basket']));

add_action('wp_head', function () {
    if (!class_exists('WC_AJAX')) {
        return;
    }
    echo '<style>ira-strip[placement]:not(:defined){display:block;animation:ira 3s}@keyframes ira{from,to{height:var(--ira-height,24em)}}</style>';
    // Nothing here is about the shopper, so a page cache may keep it.
    wp_print_script_tag([
        'src' => plugins_url('shop.js', __FILE__) . '?v=' . filemtime(__DIR__ . '/shop.js'),
        'data-shopper' => \WC_AJAX::get_endpoint('ira_shopper'),
        'data-cart' => rest_url('wc/store/v1/cart'),
        'data-consent' => setting('ask_consent') ? 'ask' : 'given',
        'defer' => true,
    ]);
    wp_print_script_tag([
        'src' => setting('script'),
        'data-store' => setting('store'),
        'data-key' => setting('key'),
        'async' => true,
    ]);
});

add_action('wc_ajax_ira_shopper', function () {
    $customer = is_user_logged_in() ? strtolower(wp_get_current_user()->user_email) : '';
    nocache_headers();
    wp_send_json([
        'customer' => $customer,
        'signature' => $customer ? hash_hmac('sha256', $customer, setting('secret')) : '',
        'basket' => array_values(array_unique(array_column(WC()->cart->get_cart(), 'product_id'))),
    ]);
});

// shop.js sets the cookie only with consent. The two checkouts have a hook each.
function note_visit($order) {
    $visit = $_COOKIE['ira_visit'] ?? '';
    if (is_string($visit) && preg_match('/^[\w-]{1,64}$/D', $visit)) {
        $order->update_meta_data('_ira_visit', $visit);
    } else {
        $order->delete_meta_data('_ira_visit');
    }
}
add_action('woocommerce_checkout_create_order', __NAMESPACE__ . '\note_visit');
add_action('woocommerce_store_api_checkout_update_order_meta', __NAMESPACE__ . '\note_visit');

// WooCommerce has no webhook for an erasure request, but it can send one for an action.
add_action('wp_privacy_personal_data_erased', function ($request) {
    do_action('woocommerce_ira_erasure', wp_get_user_request($request)->email);
});

add_action('before_woocommerce_init', function () {
    foreach (['custom_order_tables', 'cart_checkout_blocks'] as $feature) {
        \Automattic\WooCommerce\Utilities\FeaturesUtil::declare_compatibility($feature, __FILE__);
    }
});
