class Shop < ActiveRecord::Migration[6.1]
  KINDS = %w[book film].freeze

  def change
    create_table :categories, id: :uuid do |t|
      t.string :label, index: { unique: true }
    end
    create_table :codes, primary_key: :code, id: :string
    create_table :rates, primary_key: %i[day currency] do |t|
      t.date :day
      t.string :currency, limit: 3
      t.decimal :rate, precision: 9, scale: 4, null: false
    end
    create_table :unkeyed, id: false, primary_key: :code do |t|
      t.text :code, array: true
    end
    KINDS.each do |kind|
      create_table "shop_#{kind}s" do |t|
        t.references :category, type: :uuid, foreign_key: true
        t.references :owner, polymorphic: true, null: false
        t.jsonb :data, default: {}
        t.timestamps
      end
    end
    create_join_table :shop_films, :shop_books
    create_join_table :people, :categories, table_name: :likes, column_options: { null: true }
    add_index :likes, %i[person_id category_id], unique: true
    rename_column :likes, :person_id, :fan_id
    rename_table :likes, :favourites
    rename_table :shop_books, :novels
    change_table :people do |t|
      t.remove :name
      t.float :height, :weight
      t.rename :weight, :mass
      t.index :mass, unique: true
    end
    remove_index :people, :mass
    add_column :people_teams, :id, :primary_key unless column_exists?(:people_teams, :id)
    change_column :people, :height, :integer, null: false
    change_column_null :people, :mass, false
    add_reference :people, :mentor, index: { unique: true }, foreign_key: { to_table: :people }
    remove_reference :shop_films, :owner, polymorphic: true
    drop_table :codes if table_exists?(:codes)
    choose_identity :rates
  end

  private

  def choose_identity(table, form: "FULL")
    execute <<~SQL.squish
      ALTER TABLE #{quote_table_name(table)}
        REPLICA IDENTITY #{form}
    SQL
  end
end
