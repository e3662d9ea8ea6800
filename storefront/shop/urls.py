from django.urls import include, path

from storefront.shop.views import (
    account,
    basket,
    browse,
    demo,
    feedback,
    home,
    product,
    quiz,
    signing,
    site,
)

app_name = "shop"
in_store = [
    path("", home.home, name="home"),
    path("products/<path:product_id>/", product.product_page, name="product"),
    path("pictures/<int:index>.svg", product.picture, name="picture"),
    path("showcase/<int:number>/", site.showcase_picture, name="showcase"),
    path("browse/", browse.everything, name="browse"),
    path("categories/", browse.directory, name="categories"),
    path("categories/<int:pk>/", browse.category_page, name="category"),
    path("search/", browse.results, name="search"),
    path("suggest/", browse.suggestions, name="suggest"),
    path("feedback/", feedback.feedback, name="feedback"),
    path("basket/", basket.basket, name="basket"),
    path("checkout/", basket.checkout, name="checkout"),
    path("orders/<slug:number>/", basket.receipt, name="order"),
    path("quiz/", quiz.interests, name="quiz"),
    path("quiz/rate/", quiz.ratings, name="quiz-rate"),
    path("sign-in/", signing.sign_in, name="sign-in"),
    path("sign-up/", signing.sign_up, name="sign-up"),
    path("sign-out/", signing.sign_out, name="sign-out"),
    path("shop-as/", demo.shop_as, name="shop-as"),
    path("engine/", demo.switch_engine, name="engine"),
    path("account/", account.account, name="account"),
    path("account/forget/", account.forget_views, name="forget"),
    path("account/download/", account.download, name="download"),
    path("account/erase/", account.erase_account, name="erase"),
    path("confirm/<int:pk>/<str:token>/", account.confirm_address, name="confirm"),
    path("privacy/", account.privacy, name="privacy"),
]
urlpatterns = [
    path("", site.landing, name="landing"),
    path("robots.txt", site.robots),
    path("<slug:store>/", include(in_store)),
]
